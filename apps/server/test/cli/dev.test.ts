import { readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { Arreio } from "@arreio/client";
import { startModelServer, until } from "@arreio/testkit";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { EXAMPLE, refusal, workplace } from "./bin.ts";
import { expectAllToRebuild } from "./recorded.ts";

const ANSWER = /Order 1042 \(Leather bridle\) is shipped/;
const { cwd, arreio, shell, startShell, write, listening } = workplace();

/** Each start but the first reuses the data folder, so these tests run in order. */
async function startDev(tenant, args = [], env = {}) {
  const server = await listening(["dev", ...args], env);
  const section = server.stdout.split(`Tenant ${tenant}\n`)[1];
  const [ask, read] = section.match(/curl .*/g);
  const adminKey = /Admin key +(\S+)/.exec(section)[1];
  const operatorKey = /Operator key +(\S+)/.exec(server.stdout)[1];
  return {
    ...server,
    ask,
    read,
    chat: /ARREIO_URL=.*/.exec(section)[0],
    adminKey,
    operatorKey,
    admin: new Arreio({ url: server.url, key: adminKey }),
    operator: new Arreio({ url: server.url, key: operatorKey }),
  };
}

describe("the examples, with no model set", () => {
  let dev = null;
  beforeAll(async () => {
    dev = await startDev("support");
  });

  test("says that the model is a stand-in, and keeps its keys private", async () => {
    expect(dev.stdout).toContain("a scripted stand-in, not a real model");
    expect(dev.stdout.match(/^Tenant .*/gm)).toEqual(
      ["support", "invoicing", "analyst", "realty"].map((id) => `Tenant ${id}`),
    );
    expect(dev.stderr).toBe("");
    expect((await fetch(/API docs +(\S+)/.exec(dev.stdout)[1])).status).toBe(200);
    for (const file of ["operator.key", "secret.key", "dev-tenants.json"]) {
      expect(statSync(join(cwd, ".arreio", file)).mode & 0o777).toBe(0o600);
    }
    expect(dev.stdout).not.toContain(readFileSync(join(cwd, ".arreio/secret.key"), "utf8").trim());
  });

  test("prints a link that signs in to the console, on the first example", async () => {
    const link = new URL(/http\S+\/console\/#\S+/.exec(dev.stdout)[0]);
    expect(await (await fetch(link)).text()).toContain("<title>Arreio</title>");
    const signIn = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
    expect(await new Arreio({ url: link.origin, ...signIn }).me()).toMatchObject({ tenant: "support", admin: true });
  });

  test("the curl line streams an answer from the ERP", async () => {
    const { stdout } = await shell(dev.ask);
    expect(stdout).toMatch(/event: tool\.finished.*"status":"ok".*event: text\.delta.*event: run\.ended/s);
    expect(stdout).toMatch(ANSWER);
  });

  test("the chat line does what the example's README says", async () => {
    const asked = [
      ["Where is my order 1042?", ANSWER, "get_order: ok"],
      ["Where is order 2077?", /no such order/, "get_order: error"],
      ["Postpone order 1043 by 3 days.", /Order 1043 .* is processing/, "postpone_delivery: ok"],
      ["Postpone order 1043 by 30 days.", /do not allow/, "postpone_delivery: denied"],
      ["I want a person.", /person/, "escalate: ok"],
    ];
    const { code, stdout, stderr } = await shell(dev.chat, asked.map(([input]) => input).join("\r\n\r\n"));
    expect(stdout.trim().split("\n")).toEqual(asked.map(([, answer]) => expect.stringMatching(answer)));
    expect(stderr.match(/(?<=^\[)\w+: \w+(?=\]$)/gm)).toEqual(asked.map(([, , call]) => call));
    expect(code).toBe(0);
  });

  test("/attach sends files with the next message, and names one that cannot be read", async () => {
    const receipt = join(dirname(EXAMPLE), "receipt.pdf");
    write("meu recibo.pdf", readFileSync(receipt).subarray(0, 500));
    const { code, stdout, stderr } = await shell(dev.chat, `/attach 'meu recibo.pdf'\n/attach ${receipt}\nHere.`);
    expect(stdout).toMatch(/I read receipt\.pdf\. It begins: Receipt for order 1042 Leather bridle/);
    expect(stderr).toMatch(/meu recibo\.pdf could not be read: It is damaged/);
    expect(code).toBe(0);

    const missing = await shell(dev.chat, "/attach nothing.pdf\nWhere is my order 1042?");
    expect(missing).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("no file at nothing.pdf") });
  }, 180_000);

  test("a cancellation waits for a manager, while the customer chats on", async () => {
    const chat = startShell(dev.chat);
    chat.type("Cancel order 1043.\nWhere is my order 1042?");
    await until(() => ANSWER.test(chat.stdout), 30_000);
    const approvals = (words) => shell(dev.chat.replace("chat support --user ana", `approvals ${words} --user marta`));
    const [id, summary] = (await approvals("list")).stdout.split(/ {2}|\n/);
    expect(summary).toBe("Cancel and refund order 1043 of ana");
    expect(chat.stderr).toContain(`[Waiting for an approval: ${id}]`);
    await approvals(`approve ${id}`);
    await until(() => /Order 1043 .* is cancelled/.test(chat.stdout), 30_000);
    expect((await chat.leave()).code).toBe(0);
  });

  /** Does what an example's README says. For each of its steps, `expected` has what that prints, and what then shows in the chat. */
  async function follow(example, expected) {
    const readme = readFileSync(new URL(`../../../../examples/${example}/README.md`, import.meta.url), "utf8");
    const [talk, ...blocks] = [...readme.matchAll(/```\w+\n(.*?)```/gs)].map(([, block]) => block);
    const helper = blocks[0].startsWith("newest()") ? blocks.shift() : "";
    const ready = /export ARREIO_URL.*/.exec(dev.stdout.split(`Tenant ${example}\n`)[1])[0];
    const chat = startShell(`${ready}\n${talk}`);
    expect(blocks).toHaveLength(expected.length);

    let last = null;
    for (const [index, step] of blocks.entries()) {
      const { printed = /./, said = /^/, remarked = /^/ } = expected[index];
      const [out, err] = [chat.stdout.length, chat.stderr.length];
      if (step.startsWith(">")) chat.type(step.replace(/^> /gm, ""));
      else {
        last = await shell(`${ready}\n${helper}${step}`);
        expect(last).toMatchObject({ code: 0, stdout: expect.stringMatching(printed) });
        if (!step.includes("arreio chat")) expect(last.stderr).toBe("");
      }
      await expect
        .poll(() => [chat.stdout.slice(out), chat.stderr.slice(err)], { timeout: 90_000 })
        .toEqual([expect.stringMatching(said), expect.stringMatching(remarked)]);
    }
    return { chat, last };
  }

  test("the analyst example does what its README says", async () => {
    const { chat } = await follow("analyst", [
      { said: /Here is the chart: http/, remarked: /warehouse: error.*warehouse: ok.*publish_artifact: ok/s },
      { said: /Leather bridle: 9 left, and 60 sold.*111 of BRI-1/, remarked: /Waiting for an approval/ },
      { printed: /^\[\]\n.*Buy 111 x Leather bridle from Valley Leatherworks for USD 6882\.00/s },
      { printed: /Approved/, said: /Purchase order PO-1 was issued/ },
      { printed: /^\[\{"number":"PO-1","sku":"BRI-1","quantity":111,"requestedBy":"ana"\}\]/ },
      { said: /no table staff\.salaries that you may read.*Only SELECT is allowed/s },
      { printed: /I can read sales\.order_lines, sales\.orders, sales\.products\./ },
    ]);
    expect((await chat.leave()).code).toBe(0);
  }, 240_000);

  test("the invoicing example does what its README says", async () => {
    const sent = (number) => new RegExp(`Invoice INV-${number} was issued, and sent`);
    const { chat, last } = await follow("invoicing", [
      { said: /Order 5002 is for Riverside/, remarked: /Waiting for an approval/ },
      { printed: /Invoice Hilltop Stables for USD 1800\.00 \(order 5001\).*Approved/s, said: sent(1) },
      { said: /Denied: This was already done/ },
      { said: /Which order should I invoice\?\nInvoice INV-2 was issued/ },
      { printed: /down/ },
      { remarked: /Waiting for the time to try again/ },
      { printed: /up/, said: sent(3) },
      { printed: /crash/ },
      { said: sent(4) },
      { printed: /blackout/ },
      { said: /cannot tell whether/, remarked: /A person must settle issue_invoice/ },
      { printed: /"INV-5","order":"5006".*Settled: the call to issue_invoice happened/s },
      { remarked: /Waiting for an approval/ },
      { printed: /Approved: Invoice Old Mill Farm/, said: /Undone: issue_invoice\./, remarked: /ended: failed/ },
      { printed: /INV-6/ },
    ]);
    expect(JSON.parse(last.stdout).map(({ order, status }) => `${order} ${status}`)).toEqual([
      ...["5001", "5002", "5003", "5005", "5006"].map((order) => `${order} issued`),
      "5004 void",
    ]);
    expect((await chat.done).code).toBe(1);
  }, 180_000);

  test.each(["support", "analyst", "invoicing"])("all that the model was sent in %s is rebuilt", async (tenant) => {
    await expectAllToRebuild(dev, tenant);
  });

  test("a second process on the data folder is refused", async () => {
    expect(await arreio(["dev"])).toEqual(refusal(/data folder .* is in use/));
  });

  test("a restart keeps the answer, the keys and edits made through the API", async () => {
    const { config } = await dev.admin.config.get();
    await dev.admin.config.apply({ ...config, flags: { cancellations: false } });
    await dev.admin.users.set("bruno", { roles: ["manager"] });
    expect((await dev.stop("SIGINT")).code).toBe(0);

    const again = await startDev("support");
    onTestFinished(() => again.stop());
    expect([again.adminKey, again.operatorKey]).toEqual([dev.adminKey, dev.operatorKey]);
    expect((await shell(again.read)).stdout).toMatch(ANSWER);
    expect((await again.admin.config.get()).config.flags).toEqual({ cancellations: false });
    expect((await again.admin.users.get("bruno")).roles).toEqual(["manager"]);
    // The ERP is on another port now.
    expect((await shell(again.ask)).stdout).toMatch(ANSWER);
  });
});

describe("a folder of one's own", () => {
  const FOLDER = "Loja São João";
  const config = (instructions) => `
tools:
  ping: { type: http, description: Pings., effect: read, method: GET, url: "{vars.service}/ping" }
agents:
  clerk: { instructions: ${instructions}, tools: [ping] }
`;
  const setup = `
import { once } from "node:events";
import { createServer } from "node:http";
export default async () => {
  const server = createServer((_, response) => response.end("pong"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = "http://127.0.0.1:" + server.address().port;
  return { services: [url], vars: { service: url }, sample: { input: "It's $HOME, isn't it?" } };
};`;

  test("uses the model at OPENAI_BASE_URL, reaches only its own services, and follows its files", async () => {
    const model = await startModelServer({
      script: ({ messages }) =>
        messages.at(-1).role === "tool" ? { text: `Heard: ${messages.at(-1).text}` } : { calls: [{ name: "ping" }] },
    });
    onTestFinished(model.close);
    const env = { OPENAI_BASE_URL: `${model.url}/v1`, ARREIO_MODEL: "my-model" };
    write(`${FOLDER}/arreio.yaml`, config("Be brief."));
    write(`${FOLDER}/dev.mjs`, setup);

    const first = await startDev("loja-sao-joao", [FOLDER], env);
    expect(first.stdout).toContain(`my-model, at ${model.url}`);
    expect(first.stdout).not.toContain("stand-in");
    expect((await shell(first.ask)).stdout).toContain("Heard: pong");
    expect(model.requests[0]).toMatchObject({ model: "my-model", messages: [{ text: "It's $HOME, isn't it?" }] });

    await first.operator.tenants.update("loja-sao-joao", { vars: { service: model.url } });
    expect((await shell(first.chat, "Again.")).stdout).toMatch(/^Heard: Error: .*(private|not allowed|refused)/i);
    await first.admin.keys.revoke((await first.admin.keys.list()).data[0].id);
    await first.operator.tenants.create({ id: "theirs" });
    await first.stop();

    write(`${FOLDER}/arreio.yaml`, config("Be kind."));
    const second = await startDev("loja-sao-joao", [FOLDER], env);
    expect((await second.admin.config.get()).config.agents.clerk.instructions).toBe("Be kind.");
    expect((await second.operator.tenants.get("loja-sao-joao")).vars).toEqual({ service: model.url });
    await second.stop();
  }, 180_000);

  test("leaves alone a tenant that it did not make", async () => {
    write("theirs/arreio.yaml", config("Be brief."));
    expect(await arreio(["dev", "theirs"])).toEqual(refusal(/tenant theirs that dev did not make/));
  });

  test.each([
    ["missing", {}, /Cannot read missing\/arreio\.yaml/],
    ["invalid", { "arreio.yaml": "flags: {}\nagnets: {}" }, /invalid\/arreio\.yaml:2: agnets: is not a known key/],
    ["public", { "arreio.yaml": "{}" }, /"public" is a name that Postgres or Arreio uses/],
    ["throws", { "arreio.yaml": "{}", "dev.mjs": 'throw new Error("no")' }, /throws\/dev\.mjs: no/],
    [
      "unready",
      { "arreio.yaml": "{}", "dev.mjs": "export default () => ({ ready({ tenant }) { throw new Error(tenant); } })" },
      /unready\/dev\.mjs: unready/,
    ],
    [
      "remote",
      { "arreio.yaml": "{}", "dev.mjs": 'export default () => ({ services: ["http://erp.invalid"] })' },
      /services\.0: must be a loopback URL/,
    ],
  ])("refuses the folder %s", async (folder, files, reason) => {
    for (const [name, content] of Object.entries(files)) write(`${folder}/${name}`, content);
    expect(await arreio(["dev", folder])).toEqual(refusal(reason));
  });
});
