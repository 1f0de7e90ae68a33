import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Arreio } from "@arreio/client";
import { expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../src/root.ts";

const CONSUMER = `import { Arreio, ArreioError, type Page, type Run } from "arreio/client";
const arreio = new Arreio({ url: "http://127.0.0.1", key: async () => "token", tenant: "acme" });
const session = await arreio.sessions.create({ agent: "support", metadata: { cart: [1, { a: null }] } });
const page: Page<Run> = await arreio.runs.list({ status: "waiting" });
const tools = { locate: ({ precise }: { precise: boolean }) => ({ precise }) };
for await (const event of arreio.socket({ WebSocket }).start(session.id, { input: "Hi." }, { tools }))
  if (event.type === "text.delta") event.text.trim();
for await (const memory of arreio.memories.list()) memory.text.trim();
export const isLost = (error: unknown) => error instanceof ArreioError && error.problem.code === "stream_lost";
`;
const WRONG = [
  'arreio.sessions.create({ agnt: "support" });',
  'arreio.sessions.list({ status: "asleep" });',
  'arreio.sessions.create({ agent: "support", metadata: { at: new Date() } });',
  "page.data[0].outptu;",
  "(await arreio.memories.get(session.id)).txet;",
  'for await (const event of arreio.runs.follow("r")) if (event.type === "run.ended") event.text;',
  'arreio.socket().follow({ runId: "r", sessionId: "s" });',
  'import { Transport } from "arreio/client";',
];

/** A project that has the client's files and nothing else of ours. */
function project() {
  const cwd = mkdtempSync(join(tmpdir(), "arreio-consumer-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const file of ["package.json", "dist/client.js", "dist/client.d.ts"])
    cpSync(join(ROOT, file), join(cwd, "node_modules/arreio", file));
  return { cwd, node: (...args) => spawnSync(process.execPath, args, { cwd, encoding: "utf8" }) };
}

test("the client loads with no other package", () => {
  const code = 'console.log(Object.keys(await import("arreio/client")).join())';
  expect(project().node("--input-type=module", "-e", code).stdout).toBe("Arreio,ArreioError,MAX_RECONNECTS\n");
});

test.each([
  ["a browser", { lib: ["es2022", "dom"], types: [] }, ""],
  ["Node", { lib: ["es2022"], types: ["node"] }, 'import { WebSocket } from "ws";\n'],
])("its types take a right program for %s, and refuse each wrong line", (_where, options, imports) => {
  const { cwd, node } = project();
  if (imports) {
    cpSync(join(ROOT, "apps/server/node_modules/@types/ws"), join(cwd, "node_modules/@types/ws"), {
      recursive: true,
      dereference: true,
    });
    symlinkSync(join(ROOT, "node_modules/@types/node"), join(cwd, "node_modules/@types/node"), "junction");
  }
  const right = imports + CONSUMER;
  const compilerOptions = { ...options, strict: true, noEmit: true, module: "nodenext", skipLibCheck: false };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  writeFileSync(join(cwd, "app.mts"), right + WRONG.join("\n"));
  const { stdout } = node(join(ROOT, "node_modules/typescript/bin/tsc"), "--pretty", "false");
  const places = stdout.match(/^\S+?\(\d+(?=,)/gm);
  expect(places, stdout).toEqual(WRONG.map((_, index) => `app.mts(${right.split("\n").length + index}`));
});

test("every route has a method", async () => {
  const reached = new Set();
  const fetch = async (url, { method }) => {
    reached.add(`${method} ${new URL(url).pathname}`);
    return Response.json({ path: "/v1/ws" });
  };
  const arreio = new Arreio({ url: "http://arreio.test", key: "k", fetch });
  // Whatever a method takes, an underscore passes for it. Streams send nothing until they are read.
  for (const group of Object.values(arreio)) for (const method of Object.values(group)) await method("_", "_", "_");
  await arreio.replay();
  await arreio.me();
  class WebSocket {
    constructor(url) {
      reached.add(`GET ${new URL(url).pathname}`);
      throw new Error("Far enough.");
    }
  }
  await expect(arreio.socket({ WebSocket }).cancel("_")).rejects.toThrow("Far enough.");

  const { paths } = JSON.parse(readFileSync(join(ROOT, "docs/openapi.json"), "utf8"));
  // Those who call these hold a signed address or a vendor's signature, and no key.
  const isSigned = (path) => /^\/v1\/(hooks|callbacks|pages)\/\{tenant\}\//.test(path);
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods)
      .filter(([, { tags }]) => !isSigned(path) && !tags.includes("health") && !tags.includes("protocols"))
      .map(([method]) => `${method.toUpperCase()} ${path.replace(/\{\w+\}/g, "_")}`),
  );
  expect([...reached].sort()).toEqual(routes.sort());
});
