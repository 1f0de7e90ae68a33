import { readFileSync } from "node:fs";
import { Arreio } from "@arreio/client";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { workplace } from "./bin.ts";
import { expectAllToRebuild } from "./recorded.ts";

const README = readFileSync(new URL("../../../../examples/realty/README.md", import.meta.url), "utf8");
const [phone, ...steps] = [...README.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
const { shell, listening } = workplace();

let dev = null;
beforeAll(async () => {
  dev = await listening(["dev"]);
});

const exported = () => /export ARREIO_URL.*/.exec(dev.stdout.split("Tenant realty\n")[1])[0];
const admin = () => new Arreio({ url: dev.url, key: /ARREIO_KEY=(\S+)/.exec(exported())[1] });

async function run(lines) {
  const { code, stdout, stderr } = await shell(`${exported()}\n${phone}${lines}`);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  return stdout;
}

// These share one conversation, and so run in order.
test.each([
  ["Oi!", /simulador com roteiro/],
  ["Procuro em Santos.", /não atendemos esse bairro.*Pinheiros, Moema, Butantã/],
  ["Quero ver as opções.", /Em que bairro/],
  ["Quero visitar o AP999 segunda às 10h.", /Não temos esse imóvel/],
  ["Quero visitar o AP101 segunda às 12h30.", /não atendem nesse horário/],
])("a new lead who writes %j is put right", async (text, answer) => {
  expect(await run(`celular texto '${text}'`)).toMatch(answer);
});

test("a slot is freed when the step after its booking fails", async () => {
  const { config } = await admin().config.get();
  const broken = structuredClone(config);
  broken.tools.mudar_etapa.allow = "false";
  await admin().config.apply(broken);
  onTestFinished(() => admin().config.apply(config));

  const printed = await run(`celular texto 'Quero visitar o AP102 sábado às 9h.'; curl -sS "$CRM_URL/painel"`);
  expect(printed).toMatch(/^Não consegui.*"visitas": \[\]/s);
  const [{ id }] = (await admin().sessions.list()).data;
  const events = `curl -sS -H "Authorization: Bearer $ARREIO_KEY" "$ARREIO_URL/v1/sessions/${id}/events?limit=200"`;
  expect(await run(events)).toContain('"liberada":true');
});

test("the example does what its README says", async () => {
  const expected = [
    /^Anotado. Qual é a sua renda.*\nAnotado. Quanto você tem.*\n.*até R\$ 630\.000/,
    /\*AP101\*: 2 quartos.*\n.*\*AP102\*.*610\.000\n$/,
    /não atendem.*Visita marcada: AP101, segunda-feira.*10:00.*"visita_marcada".*"renda": 12000.*"imovel": "AP101"/s,
    /AP102.*\nFicou alguma dúvida.*\n\[template ainda_procura\] Olá!.*\n$/,
    /message\.received Oi! Procuro 2 quartos.*session\.closed unanswered\n$/s,
    /^Tudo bem, obrigada/,
    /^Um corretor .*\nOi, Ana! Aqui é o Rui\.\n$/,
  ];
  expect(steps).toHaveLength(expected.length);
  for (const [index, step] of steps.entries()) expect(await run(step)).toMatch(expected[index]);

  await expect
    .poll(() => run('curl -sS "$CRM_URL/eventos"'), { timeout: 30_000 })
    .toMatch(/session\.closed desistiu.*session\.escalated/s);
  expect(dev.stderr).toBe("");
}, 240_000);

test("all that the model was sent is rebuilt", async () => {
  await expectAllToRebuild(dev, "realty");
});

test("after a restart, the stand-ins are found on their new ports", async () => {
  const [escalated] = (await admin().sessions.list({ status: "escalated" })).data;
  await admin().sessions.close(escalated.id);
  await dev.stop();
  dev = await listening(["dev"]);
  expect(await run("celular audio 'Procuro em Moema.'")).toMatch(/De quantos quartos/);
}, 180_000);
