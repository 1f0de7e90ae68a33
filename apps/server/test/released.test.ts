import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { startModelServer, startTarget, until } from "@arreio/testkit";
import { expect, onTestFinished, test } from "vitest";
import { secretPlace } from "../src/tenants/places.ts";
import { api } from "./support/api.ts";
import { evaluate } from "./support/evals.ts";
import { upload } from "./support/files.ts";
import { migrationDigests, restore, rowsOf } from "./support/release.ts";
import { ask } from "./support/scenes.ts";
import { call, useWorld, withBuiltIns } from "./support/world.ts";

const FOLDER = new URL("released/", import.meta.url);
/** The number of the format to record. */
const { RECORD } = process.env;
const releases = RECORD
  ? []
  : readdirSync(FOLDER)
      .filter((file) => file.endsWith(".json"))
      .map((file) => [file, JSON.parse(readFileSync(new URL(file, FOLDER), "utf8"))]);

const world = useWorld({}, { inProcess: false });

const CALLS = {
  "Where is it?": call("get_order"),
  "Refund it.": call("refund"),
  "Ask me.": call("ask_user", { question: "Which?" }),
  "Wait for it.": call("wait_for_signal", { name: "paid", key: "7" }),
  "Save it.": call("run_code", { code: 'fs.writeFileSync("note.txt", "Kept."); 1' }),
  "Book it.": call("book"),
  "Chart it.": call("publish_artifact", {
    title: "Order",
    html: "<h1>Order</h1>",
    queries: { order: { tool: "get_order", input: { id: "7" } } },
  }),
};
const LATER_CALLS = { "Read it.": call("run_code", { code: 'fs.readFileSync("note.txt", "utf8")' }) };
const script = ({ system, messages }) =>
  ({ ...CALLS, ...LATER_CALLS })[messages.findLast(({ text }) => !text.includes("Saved memory")).text] ?? {
    text: `Seen: ${system} ${messages.map(({ text }) => text).join(" ")}`,
  };

async function serve() {
  await world.start();
  onTestFinished(async () => {
    await world.server.close();
    world.server = undefined;
  });
}

test.runIf(RECORD)("records a tenant as this release stores it", async () => {
  await serve();
  const tenant = await world.tenant(script, (config) => {
    withBuiltIns(config);
    config.tools.refund.approval = { by: ["manager"] };
    config.agents.support.tools.push("recall", "run_code", "publish_artifact", "book");
    const steps = [
      { wait: { signal: "booked", key: { expr: "input.id" } }, as: "by" },
      { reply: { expr: "steps.by" } },
    ];
    config.tools.book = { type: "flow", description: "Books.", input: config.tools.get_order.input, steps };
    config.knowledge = { faq: { language: "pt", roles: ["customer"] } };
  });
  tenant.erp.handler = () => ({ body: "Em trânsito." });
  await tenant.admin.put("/secrets/erp", { value: "open sesame" });
  const runs = {};
  for (const input of Object.keys(CALLS)) runs[input] = await ask(tenant, input);
  await tenant.ana.post(`/runs/${runs["Where is it?"].id}/feedback`, { rating: "down", rule: "Give the carrier." });
  await tenant.admin.post(`/approvals/${(await tenant.pending()).find(({ kind }) => kind === "rule").id}/decision`, {
    approved: true,
  });
  await tenant.ana.post("/memories", { scope: "user", text: "Rides a mare." });
  const proposal = (await tenant.ana.post("/memories", { scope: "company", text: "Closed on Sundays." })).approvalId;
  const file = await upload(tenant.ana, "nota.txt", "Nota fiscal 42.");
  await tenant.admin.put("/knowledge/faq/documents/trocas", { text: "Trocas em até trinta dias." });
  await evaluate(world, tenant, { cases: [await tenant.admin.get(`/runs/${runs["Where is it?"].id}/case`)] });

  const { id, uid, vars } = await tenant.ref();
  const [{ sealed }] = await tenant.sql("delete from secrets returning sealed");
  const release = {
    ...{ id, uid, vars, sealed, runs, proposal, file, recordedAt: Date.now(), adminKey: tenant.admin.key },
    urls: { model: tenant.model.url, erp: tenant.erp.url },
    migrations: await migrationDigests(),
    tables: await rowsOf(tenant),
  };
  writeFileSync(new URL(`${RECORD}.json`, FOLDER), `${JSON.stringify(release, null, 1)}\n`);
});

test.each(releases)("the migrations of %s are as they were released", async (_, { migrations }) => {
  expect(await migrationDigests()).toMatchObject(migrations);
});

test.each(releases)("the data of %s opens, and its waiting runs go on", async (_, release) => {
  const [model, erp] = await Promise.all([startModelServer({ script }), startTarget(() => ({ body: "Refunded." }))]);
  onTestFinished(() => Promise.all([model.close(), erp.close()]));
  await restore(world.env, release, (row) =>
    row.replaceAll(release.urls.model, model.url).replaceAll(release.urls.erp, erp.url),
  );
  await serve();
  onTestFinished(() => world.operator.delete(`/tenants/${release.id}`));
  const admin = api(() => world.url, release.adminKey);
  const ana = admin.as("ana");
  for (const run of Object.values(release.runs)) expect(await ana.get(`/runs/${run.id}`)).toMatchObject(run);
  expect(world.server.services.keyring.open(release.sealed, secretPlace(release, "erp"))).toBe("open sesame");

  expect(await admin.post("/replay", {})).toMatchObject({ requests: expect.toSatisfy((n) => n > 4), mismatches: [] });
  if (release.tables.evals) expect((await admin.get("/evals")).data).toMatchObject([{ done: 1, passed: 1 }]);

  const [ended, approval, question, signal] = Object.values(release.runs);
  const say = ({ sessionId }, input) => ana.post(`/sessions/${sessionId}/runs`, { input });
  const outputOf = ({ id }) => until(async () => (await ana.get(`/runs/${id}`)).output);
  expect((await say(ended, "And now?")).output).toMatch(/Where is it\?.*Em trânsito\..*And now\?/s);
  await admin.post(`/approvals/${approval.waitingFor[0].id}/decision`, { approved: true });
  expect(await outputOf(approval)).toContain("Refunded.");
  expect((await say(question, "The blue one.")).id).toBe(question.id);
  expect(await outputOf(question)).toContain("The blue one.");
  await admin.post("/signals", { name: "paid", key: "7", data: "Pago." });
  expect(await outputOf(signal)).toContain("Pago.");

  await admin.post(`/approvals/${release.proposal}/decision`, { approved: true });
  const { output } = await ana.post(`/sessions/${ended.sessionId}/runs`, {
    input: "Sundays?",
    attachments: [release.file],
  });
  for (const kept of ["Give the carrier.", "Rides a mare.", "Closed on Sundays.", "Nota fiscal 42."])
    expect(output).toContain(kept);
  expect((await ana.post("/knowledge/faq/search", { query: "troca" })).data).toMatchObject([{ document: "trocas" }]);
  expect([erp.requests.length, model.rejections]).toEqual([1, []]);

  if (!release.tables.artifacts) return;
  expect((await say(release.runs["Save it."], "Read it.")).output).toContain('"value":"Kept."');
  await admin.post("/signals", { name: "booked", key: "7", data: "Marcado." });
  expect(await outputOf(release.runs["Book it."])).toBe("Marcado.");
  const [artifact] = (await ana.get("/artifacts")).data;
  expect(await ana.post(`/artifacts/${artifact.id}/queries/order`, {})).toEqual({ result: "Refunded." });
});
