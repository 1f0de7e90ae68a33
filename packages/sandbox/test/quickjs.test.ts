import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Threads } from "../src/quickjs/threads.ts";

const MB = 1024 * 1024;
const LIMITS = { timeMs: 50_000, memoryBytes: 32 * MB, outputBytes: 1000, workspaceBytes: MB, workspaceFiles: 5 };
const shared = new Threads();
afterAll(() => shared.close());

function run(code, { files = {}, limits = {}, read = async () => {}, signal, backend = shared } = {}) {
  return backend.run({
    language: "javascript",
    code,
    workspace: new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])),
    limits: { ...LIMITS, ...limits },
    reads: { names: ["get_order"], call: read },
    signal: signal ?? new AbortController().signal,
  });
}

const textsOf = ({ workspace }) => Object.fromEntries([...workspace].map(([path, content]) => [path, `${content}`]));
const echo = async (tool, input) => ({ status: "ok", result: { tool, input } });

describe("a result", () => {
  test.each([
    ["const a = 2;\na * 21", 42],
    ["await Promise.resolve(1) + 1", 2],
    ["if (true) return [1];\n2 // the end", [1]],
    ["async function main() { return 'late' }\nmain()", "late"],
    ["let x = 1;", undefined],
    ["null", null],
    ["''", ""],
    ["'a\\0b\\ud800ç😀'", "a\0b\ud800ç😀"],
    ["[2n ** 70n, 0 / 0, new Map([['a', new Set([1])]])]", ["1180591620717411303424", "NaN", { a: [1] }]],
    ["const fs = require('node:fs'), tools = 1; fs.existsSync('x')", false],
    ["let deep = 1; for (let i = 0; i < 70; i++) deep = [deep]; deep", `${"[".repeat(70)}1${"]".repeat(70)}`],
  ])("of %j is its last value", async (code, value) => {
    const { error, value: found } = await run(code);
    expect([error, found]).toEqual([undefined, value]);
  });

  test("has what was printed, in order", async () => {
    const code = `const loop = {}; loop.loop = loop;
      console.log("a\\0ç", 1, { b: [undefined] }, null, undefined); console.error(new RangeError("no")); console.log(loop)`;
    expect((await run(code)).output).toBe(
      'a\0ç 1 {"b":[null]} null undefined\nRangeError: no\n[TypeError: circular reference]\n',
    );
  });

  test.each([
    ["const a = 1;\nconst b = ;", /^SyntaxError: .* \(line 2\)$/],
    ["function f(x) {\n  return x.y.z;\n}\nawait 1;\nf({})", /^TypeError: .*'z'.* \(line 2, called from 5\)$/],
    ["if (false) return;\n\nnope()", /^ReferenceError: .*nope.* \(line 3[,)]/],
    ["\nfs.readFileSync('gone.txt')", /^Error: ENOENT: there is no file gone.txt \(line 2\)$/],
    ["throw { code: 7 }", /^Uncaught {"code":7}$/],
    ["throw new Error('x'.repeat(1e6))", /^Error: x{1993} \(line 1\)$/],
    ["require('child_process')", /no module child_process here/],
    ["import fs from 'fs'", /^SyntaxError: .*require\("fs"\)/],
    ["await new Promise(() => {})", /nothing can settle/],
    ["function f() { f() }\nf()", /stack overflow \(line 1/],
    ["JSON.parse('['.repeat(1e6))", /stack overflow/],
    ["eval('('.repeat(1e5))", /stack overflow/],
    ["let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a", /at most 500 levels deep/],
  ])("of %j is an error that says where", async (code, error) => {
    expect((await run(code)).error).toMatch(error);
  });
});

describe("limits", () => {
  test.each([
    ["a loop", "for (;;) try { for (;;); } catch {}"],
    ["backtracking", "/(a+)+$/.test('a'.repeat(60) + '!')"],
    ["promises without end", "for (;;) await null"],
    ["a read that never answers", "await tools.get_order({})"],
  ])("%s is cut off, and its files are dropped", async (_, code) => {
    const finished = await run(`fs.writeFileSync("a", "1"); ${code}`, {
      limits: { timeMs: 300 },
      read: () => new Promise(() => {}),
    });
    expect(finished).toMatchObject({ error: expect.stringContaining("limit of 0.3 s"), workspace: undefined });
    expect((await run("1")).value).toBe(1);
  });

  test("code that is stopped keeps what it had printed", async () => {
    const stop = new AbortController();
    const code = "console.log('so far'); tools.get_order({}); for (;;);";
    const finished = await run(code, { signal: stop.signal, read: async () => stop.abort() });
    expect(finished).toMatchObject({ output: "so far\n", error: "The code was stopped.", workspace: undefined });
  });

  test.each([
    "const all = []; for (;;) all.push({ n: all.length })",
    "const all = []; for (;;) try { all.push(new Uint8Array(1e6)) } catch {}",
    "try { new Uint8Array(40e6) } catch {} 'fine'",
    "await tools.get_order({})",
  ])("%j runs out of memory", async (code) => {
    const read = async () => ({ status: "ok", result: "x".repeat(40 * MB) });
    expect(await run(code, { read })).toMatchObject({
      error: expect.stringContaining("out of memory, at the limit of 32 MB"),
      workspace: undefined,
    });
  });

  test("garbage does not count, though it has cycles", async () => {
    const code =
      "for (let i = 0; i < 3e5; i++) { const a = { text: 'x'.repeat(200) }; a.a = a } new Uint8Array(1e7).length";
    expect(await run(code)).toMatchObject({ value: 1e7 });
  });

  test("output is cut between characters, and the code goes on", async () => {
    const finished = await run("for (let i = 0; i < 1e3; i++) console.log('€'); 'end'", {
      limits: { outputBytes: 10 },
    });
    expect(finished).toMatchObject({ output: "€\n€\n", truncated: true, value: "end" });
  });

  test("a long value is cut as output is", async () => {
    expect(await run("'x'.repeat(5000)")).toMatchObject({
      output: `"${"x".repeat(999)}`,
      truncated: true,
      value: undefined,
    });
  });
});

describe("isolation", () => {
  test("the code finds nothing of the host", async () => {
    const names = ["process", "fetch", "WebAssembly", "setTimeout", "std", "os", "Buffer"];
    const code = `const top = console.log.constructor("return this")();
      [top === globalThis, ${JSON.stringify(names)}.filter((name) => name in top), await import("node:fs").then(() => "loaded", () => "refused")]`;
    expect((await run(code)).value).toEqual([true, [], "refused"]);
  });

  test("a job leaves nothing to the next one in its worker, which is reaped when idle", async () => {
    const [kept, reaped] = [new Threads(60_000), new Threads(1)];
    onTestFinished(() => kept.close());
    expect(kept.workers).toBe(0);
    await run("globalThis.left = Object.prototype.left = 1", { backend: kept });
    expect([(await run("typeof left", { backend: kept })).value, kept.workers]).toEqual(["undefined", 1]);

    await run("1", { backend: reaped });
    await vi.waitFor(() => expect(reaped.workers).toBe(0), 30_000);
  });

  test("a job whose worker is still starting when the server stops is told so", async () => {
    const backend = new Threads();
    const running = run("1", { backend });
    await backend.close();
    expect([await running, backend.workers]).toEqual([
      { output: "", truncated: false, error: "The code was stopped." },
      0,
    ]);
  });

  test.each([
    "Array.prototype.toJSON = () => 7; console.log(1)",
    "Object.prototype.toJSON = () => 7; await tools.get_order({})",
    "Array.prototype.toJSON = () => ['finish', '{not json']; console.log(1)",
    "throw new Proxy({}, { getPrototypeOf() { throw 1 } })",
  ])("tampering as in %j harms only its own job", async (code) => {
    expect(await run(code, { read: echo })).toMatchObject({ error: expect.any(String) });
  });
});

describe("files", () => {
  test("are read and written as in Node, and kept when the code throws", async () => {
    const code = `const { readFile } = require("fs/promises");
      fs.mkdirSync("out", { recursive: true });
      fs.writeFileSync("./out/a.txt", await readFile("/workspace/in.txt", "utf8"));
      for (const part of "123") fs.appendFileSync("out/a.txt", part);
      fs.writeFileSync("b.bin", fs.readFileSync("in.txt").subarray(0, 2));
      console.log(fs.readdirSync("."), fs.statSync("out").isDirectory(), fs.statSync("in.txt").size, "" + fs.readFileSync("in.txt"));
      fs.unlinkSync("in.txt");
      throw 1`;
    const finished = await run(code, { files: { "in.txt": "olá\0" } });
    expect(finished.output).toBe('["b.bin","in.txt","out"] true 5 olá\0\n');
    expect(textsOf(finished)).toEqual({ "out/a.txt": "olá\x00123", "b.bin": "ol" });
  });

  test.each([
    ["UTF-8 with a mark", Buffer.from("\ufeffpreço;€")],
    ["UTF-16", Buffer.from("\ufeffpreço;€", "utf16le")],
    ["Windows-1252", Buffer.from("pre\xe7o;\x80", "latin1")],
  ])("text in %s reads as it was typed", async (_, content) => {
    expect((await run("fs.readFileSync('a.csv', 'utf8')", { files: { "a.csv": content } })).value).toBe("preço;€");
  });

  test.each([
    ["fs.readFileSync('../etc/passwd')", "EINVAL"],
    ["fs.readFileSync('/etc/passwd')", "EINVAL"],
    ["fs.writeFileSync('a\\0b', '')", "EINVAL"],
    ["fs.writeFileSync('x'.repeat(256), '')", "EINVAL"],
    ["fs.writeFileSync('dir', '')", "EEXIST"],
    ["fs.writeFileSync('dir/a/b', '')", "EEXIST"],
    ["fs.writeFileSync('big', new Uint8Array(2 ** 20))", "ENOSPC"],
    ["fs.appendFileSync('dir/a', new Uint8Array(2 ** 20))", "ENOSPC"],
    ["fs.writeFileSync('one', '')", "ENOSPC", { workspaceFiles: 1 }],
  ])("%s throws %s, and changes nothing", async (code, error, limits = {}) => {
    const finished = await run(`try { ${code} } catch ({ code }) { code }`, { files: { "dir/a": "1" }, limits });
    expect([finished.value, textsOf(finished)]).toEqual([error, { "dir/a": "1" }]);
  });
});

describe("tools", () => {
  test("answer side by side, and a call that is not awaited still ends", async () => {
    const code = `tools.get_order({ id: "late" }).then(() => tools.other()).then(({ tool }) => console.log(tool));
      [Object.keys(tools), (await Promise.all([1, 2].map((id) => tools.get_order({ id })))).map(({ input }) => input.id)]`;
    expect(await run(code, { read: echo })).toMatchObject({ output: "other\n", value: [["get_order"], [1, 2]] });
  });

  test("throw at the line of the call", async () => {
    const read = async () => ({ status: "denied", result: "Not yours." });
    expect((await run("\nawait tools.get_order({})", { read })).error).toBe(
      "Error: tools.get_order: Not yours. (line 2)",
    );
    expect((await run("await tools.get_order('7')", { read })).error).toMatch(
      /takes one object of arguments \(line 1\)/,
    );
  });

  test("cannot flood the server", async () => {
    const read = vi.fn(echo);
    const code = "const all = []; for (let i = 0; i < 3000; i++) all.push(tools.get_order({})); await Promise.all(all)";
    expect((await run(code, { read })).error).toMatch(/too many tools/);
    expect(read).toHaveBeenCalledTimes(1000);
  });
});
