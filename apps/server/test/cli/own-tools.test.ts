import { mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { sequence, startModelServer } from "@arreio/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../src/root.ts";
import { api } from "../support/api.ts";
import { call, callThenTell, openSession } from "../support/world.ts";
import { KEYS, refusal, workplace } from "./bin.ts";

const { arreio, write, listening, cwd, shell } = workplace();

// The operator's own zod, and no copy of Arreio beside the module.
mkdirSync(join(cwd, "node_modules"));
symlinkSync(realpathSync(join(ROOT, "apps/server/node_modules/zod")), join(cwd, "node_modules/zod"));

const MODULE = `
import { defineTool, ToolError } from "arreio";
import { z } from "zod";

const RATES: Record<string, number> = { BRL: 5 };

export const convert = defineTool({
  name: "convert",
  description: "Converts dollars.",
  effect: "read",
  input: z.object({ usd: z.number(), to: z.string() }),
  run({ usd, to }) {
    if (!RATES[to]) throw new ToolError("No rate for " + to + ".");
    return usd * RATES[to];
  },
});
export default [convert];
`;
const CONFIG = "agents: { support: { instructions: Convert., tools: [convert] } }";

describe("ARREIO_TOOLS", () => {
  test("names a TypeScript module, whose tools an agent can then call", async () => {
    const replies = [call("convert", { usd: 3, to: "XYZ" }), call("convert", { usd: 3, to: "BRL" }), { text: "Done." }];
    const model = await startModelServer({ script: sequence(...replies) });
    onTestFinished(() => model.close());
    const ARREIO_TOOLS = write("tools.ts", `\ufeff${MODULE.replaceAll("\n", "\r\n")}`);
    const server = await listening(["serve"], { ...KEYS, ARREIO_TOOLS, OPENAI_BASE_URL: `${model.url}/v1` });
    onTestFinished(() => server.stop());

    const operator = api(() => server.url, KEYS.ARREIO_OPERATOR_KEY);
    const admin = operator.using((await operator.post("/tenants", { id: "acme" })).adminKey);
    await admin.put("/config", CONFIG, { "content-type": "application/yaml" });
    await admin.put("/users/ana", { roles: ["admin"] });
    await (await openSession(admin.as("ana"))).say("Convert.");
    const results = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
    expect(results.map(({ text }) => text)).toEqual([expect.stringContaining("No rate for XYZ."), "15"]);
  });

  test("takes the module that the docs show", async () => {
    const [, shown] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/reference/typescript.md"), "utf8"));
    write("d.yaml", CONFIG.replace("[convert]", "[freight]"));
    expect((await arreio(["check", "d.yaml"], { ARREIO_TOOLS: write("shown.ts", shown) })).code).toBe(0);
  });

  test("lets check know those tools", async () => {
    write("a.yaml", CONFIG);
    expect((await arreio(["check", "a.yaml"])).stdout).toContain('names the tool "convert", which is not defined');
    expect((await arreio(["check", "a.yaml"], { ARREIO_TOOLS: write("a.ts", MODULE) })).code).toBe(0);
  });

  test.each([
    ["is missing", undefined, /ARREIO_TOOLS names .*bad\.ts, which does not exist/],
    ["does not parse", "export const = ;", /ARREIO_TOOLS cannot be loaded from .*bad\.ts/],
    ["has no tool", "export const rate = 5;", /exports nothing from defineTool/],
    ["has a bad tool", MODULE.replace('"read"', '"write"'), /The tool convert cannot be defined: effect/],
    ["uses a name twice", `${MODULE} export const again = defineTool({ ...convert });`, /Two tools are named convert/],
  ])("is refused in one line if the module %s", async (_, text, reason) => {
    if (text) write("bad.ts", text);
    write("b.yaml", CONFIG);
    expect(await arreio(["check", "b.yaml"], { ARREIO_TOOLS: "bad.ts" })).toEqual(refusal(reason));
  });
});

test("createServer serves a program's own tools, and lets it end once closed", async () => {
  const model = await startModelServer({ script: callThenTell(call("greet", {})) });
  onTestFinished(() => model.close());
  mkdirSync(join(cwd, "app/node_modules"), { recursive: true });
  symlinkSync(ROOT, join(cwd, "app/node_modules/arreio"));
  const env = { ...KEYS, PORT: "0", ARREIO_LOG_LEVEL: "error", OPENAI_BASE_URL: `${model.url}/v1` };
  write(
    "app/main.mjs",
    `import * as arreio from "arreio";
    import { z } from "zod";
    const run = (_, { user }) => "Hello, " + user.id;
    const greet = arreio.defineTool({ name: "greet", description: "Greets.", effect: "read", input: z.object({}), run });
    const env = ${JSON.stringify(env)};
    const server = await arreio.createServer({ tools: [greet], env });
    const send = async (method, path, body, headers) => {
      headers = { authorization: "Bearer " + env.ARREIO_OPERATOR_KEY, "content-type": "application/json", ...headers };
      return (await fetch(server.url + "/v1" + path, { method, headers, body: JSON.stringify(body) })).json();
    };
    await send("POST", "/tenants", { id: "own" });
    const admin = { "arreio-tenant": "own" };
    await send("PUT", "/config", { agents: { host: { instructions: "Greet.", tools: ["greet"] } } }, admin);
    await send("PUT", "/users/ana", { roles: ["admin"] }, admin);
    const ana = { ...admin, "arreio-user": "ana" };
    const { id } = await send("POST", "/sessions", { agent: "host" }, ana);
    const { output } = await send("POST", "/sessions/" + id + "/runs", { input: "Hi." }, ana);
    await server.close();
    console.log(Object.keys(arreio).join(), Object.keys(server).join(), output);`,
  );
  expect(await shell("node app/main.mjs")).toEqual({
    code: 0,
    stdout: "ToolError,createServer,defineTool url,close Hello, ana\n",
    stderr: "",
  });
});
