import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { MAX_CONFIG_BYTES } from "@arreio/contract";
import { describe, expect, test } from "vitest";
import { Transcript } from "../../src/cli/chat/transcript.ts";
import { EXAMPLE, KEYS, refusal, workplace } from "./bin.ts";

const { arreio, write } = workplace();

async function closedAddress() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

describe("one clear line for", () => {
  test.each([
    ["serve without its keys", ["serve"], {}, /ARREIO_OPERATOR_KEY must be set.*ARREIO_SECRET_KEY must be set/],
    ["a bad setting", ["dev"], { PORT: "http" }, /PORT must be a whole number/],
    ["a bad flag", ["serve", "--rol", "api"], KEYS, /unknown option '--rol'/],
    ["a bad value", ["tenant", "create", "acme", "--var", "erp"], {}, /NAME=VALUE/],
    ["a missing file", ["check", "nowhere.yaml"], {}, /Cannot read nowhere\.yaml: no such file/],
    ["a missing key", ["tenant", "list"], {}, /Set ARREIO_KEY/],
    ["a bad address", ["tenant", "list"], { ARREIO_URL: "localhost", ARREIO_KEY: "k" }, /ARREIO_URL must be/],
  ])("%s", async (_, args, env, reason) => {
    expect(await arreio(args, env)).toEqual(refusal(reason));
  });

  test.each(["serve", "dev", "migrate"])("an unreachable database, in %s", async (command) => {
    const result = await arreio([command], {
      ...KEYS,
      DATABASE_URL: `postgres://u:hunter2@${await closedAddress()}/d`,
    });
    expect(result).toEqual(refusal(/ECONNREFUSED/));
    expect(result.stderr).not.toContain("hunter2");
  });

  test("an unreachable server", async () => {
    const env = { ARREIO_URL: `http://${await closedAddress()}`, ARREIO_KEY: "k" };
    expect(await arreio(["tenant", "list"], env)).toEqual(refusal(/Could not reach Arreio at http/));
  });
});

describe("check", () => {
  const example = readFileSync(EXAMPLE, "utf8");

  test("gives each error's line, also with a BOM and CRLF", async () => {
    const text = "agents:\n  clerk:\n    instructions: Hi.\n    tools: [nope]\n";
    const stdout = 'a.yaml:4: agents.clerk.tools.0: names the tool "nope", which is not defined\n';
    for (const saved of [text, `\ufeff${text.replaceAll("\n", "\r\n")}`]) {
      expect(await arreio(["check", write("a.yaml", saved)])).toEqual({ code: 1, stdout, stderr: "" });
    }
  });

  test("notes an undefined tier only where there is no operator's model", async () => {
    write("b.yaml", example);
    expect(await arreio(["check", "b.yaml"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^b\.yaml:\d+: agents\.support\.model: note: .*"medium"/),
    });
    expect((await arreio(["check", "b.yaml"], { ANTHROPIC_API_KEY: "k" })).stdout).toBe("b.yaml is valid.\n");
  });

  test("notes where text from outside will end a waiver or an unless, unless the config has decided", async () => {
    const tool = (effect, keys) => ({
      type: "http",
      description: "A.",
      method: "POST",
      url: "https://erp.example.com",
      effect,
      ...keys,
    });
    const waived = { approval: { waived: "Small." } };
    const tools = {
      reviews: tool("read", { untrusted: true }),
      refund: tool("irreversible", { approval: { by: ["manager"], unless: "true" } }),
      notify: tool("irreversible", { ...waived, undo: { tool: "retract" } }),
      retract: tool("irreversible", waived),
      decided: tool("irreversible", { approval: { waived: "Small.", whenUntrusted: { by: ["requester"] } } }),
      gated: tool("irreversible", { approval: { by: ["manager"] } }),
      unused: tool("irreversible", waived),
      pay: tool("irreversible", waived),
      buy: { type: "flow", description: "A.", steps: [{ if: "true", do: [{ call: "pay" }] }] },
      research: { type: "delegate", description: "A.", agent: "reader" },
      browse: tool("read", { untrusted: true }),
    };
    const agents = {
      support: { instructions: "Hi.", tools: ["reviews", "refund", "decided", "gated"] },
      mailer: { instructions: "Hi.", tools: ["notify"] },
      seller: { instructions: "Hi.", intents: ["buy", "research"] },
      reader: { instructions: "Hi.", tools: ["browse"] },
    };
    write("u.json", JSON.stringify({ tools, agents, roles: { manager: {} } }));
    const { valid, notes } = JSON.parse(
      (await arreio(["check", "u.json", "--json"], { ANTHROPIC_API_KEY: "k" })).stdout,
    );
    expect(valid).toBe(true);
    expect(notes.map(({ path, message }) => `${path}: ${message.split(". ")[0]}`)).toEqual([
      "tools.refund.approval: unless stops applying once a session holds an attachment or a result of reviews; manager is then asked",
      "tools.notify.approval: the waiver stops applying once a session holds an attachment; an admin is then asked",
      "tools.retract.approval: the waiver stops applying once a session holds an attachment; an admin is then asked",
      "tools.pay.approval: the waiver stops applying once a session holds an attachment or a result of browse; an admin is then asked",
    ]);
  });

  test("refuses a cost limit only on a model that it knows to be unpriced", async () => {
    write("c.yaml", "agents: { clerk: { instructions: Hi., limits: { costUsd: 1 } } }");
    expect((await arreio(["check", "c.yaml"])).code).toBe(0);
    const unpriced = await arreio(["check", "c.yaml"], { OPENAI_BASE_URL: "http://llm.invalid/v1" });
    expect(unpriced).toMatchObject({ code: 1, stdout: expect.stringContaining("no known price") });
  });

  test("points literal keys out, and does not repeat them", async () => {
    const text = `providers:
  literal: { type: anthropic, apiKey: hunter2 }
  kept: { type: anthropic, apiKey: { secret: anthropic } }
tools:
  find:
    { type: http, description: Finds., effect: read, method: GET, url: "https://erp.invalid/?api_key=hunter2",
      headers: { Authorization: Bearer hunter2, Accept: text/plain },
      bind: { token: hunter2, sortKey: name } }`;
    const { code, stdout } = await arreio(["check", write("d.yaml", text), "--json"]);
    expect(JSON.parse(stdout).notes.map(({ line, path }) => `${line} ${path}`)).toEqual([
      "2 providers.literal.apiKey",
      "6 tools.find.url",
      "7 tools.find.headers.Authorization",
      "8 tools.find.bind.token",
    ]);
    expect(stdout).not.toContain("hunter2");
    expect(code).toBe(0);
  });

  test("refuses a file past the limit, rather than check its beginning", async () => {
    const result = await arreio(["check", write("e.yaml", `${example}#${"x".repeat(MAX_CONFIG_BYTES)}`)]);
    expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining("larger than the limit") });
  });
});

test("at a terminal, text streams, and a reset is announced", () => {
  const shown = [];
  const transcript = new Transcript({
    live: true,
    say: (text) => shown.push(text),
    remark: (line) => shown.push([line]),
  });
  for (const event of [
    { type: "text.delta", text: "Wro" },
    { type: "text.reset" },
    { type: "recovery.attempted", rung: "fallback" },
    { type: "text.delta", text: "Ri\x1b" },
    { type: "text.delta", text: "ght" },
    { type: "step.finished", text: "Ri\x1bght" },
    {
      type: "run.ended",
      stopReason: "timeout",
      output: "Ri\x1bght\n\nOut of time.",
      problem: { suggestion: "Ask for less." },
    },
  ]) {
    transcript.show(event);
  }
  expect(shown).toEqual([
    ...["Wro", "\n", ["That was cut short. Disregard it."], ["Recovering: fallback"]],
    ...["Ri", "ght", "\n"],
    ...["Out of time.\n", ["The run ended: timeout"], ["Ask for less."]],
  ]);
});
