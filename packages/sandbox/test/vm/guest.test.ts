import { Readable } from "node:stream";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { JobRun } from "../../src/vm/job.ts";
import { encodeFrame, GuestFault, MAX_BODY_BYTES, MAX_HEADER_BYTES, readFrames } from "../../src/vm/protocol.ts";
import { PackageProxy } from "../../src/vm/proxy.ts";
import { Repositories } from "../../src/vm/repositories.ts";
import { jobOf, operatorHttp, textsOf } from "./support.ts";

const http = operatorHttp();
const SEEDED = { seed: 6, numRuns: 200 };
const framesOf = (chunks) => Readable.from(readFrames(chunks)).toArray();

function raw(headerBytes, bodyBytes, rest = "") {
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(headerBytes, 0);
  lengths.writeUInt32BE(bodyBytes, 4);
  return Buffer.concat([lengths, Buffer.from(rest)]);
}

describe("frames from a guest", () => {
  it("are the same however the bytes are cut", async () => {
    const bodies = fc.array(fc.uint8Array({ maxLength: 100 }).map(Buffer.from));
    const property = fc.asyncProperty(bodies, fc.integer({ min: 1, max: 200 }), async (sent, size) => {
      const bytes = Buffer.concat(sent.map((body) => encodeFrame({ type: "skipped", path: "ação" }, body)));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      expect(await framesOf(chunks)).toEqual(sent.map((body) => ({ type: "skipped", path: "ação", body })));
    });
    await fc.assert(property, SEEDED);
  });

  it.each([
    [MAX_HEADER_BYTES + 1, 0],
    [2, MAX_BODY_BYTES + 1],
    [2 ** 32 - 1, 2 ** 32 - 1],
  ])("are refused on their lengths alone: %i and %i", async (header, body) => {
    await expect(framesOf([raw(header, body)])).rejects.toThrow("too long a frame");
  });

  it.each([
    "",
    "null",
    "{",
    "[".repeat(MAX_HEADER_BYTES),
    '{"type":"run"}',
    '{"type":"file","path":"a","size":-1}',
    '{"type":"file","path":"a","size":1e400}',
    '{"type":"file","path":["a"],"size":1}',
  ])("are refused if malformed: %#", async (header) => {
    await expect(framesOf([raw(header.length, 0, header)])).rejects.toThrow("a malformed frame");
  });
});

const STARTED = { type: "started" };
const EXITED = { type: "exited", status: 0, outOfMemory: false };
const DONE = { type: "done" };
const file = (path, text = "x") => [
  { type: "file", path, size: text.length },
  { type: "data", body: Buffer.from(text) },
];

/** A guest that sends these frames whatever it is told, and is then silent until it is killed. */
async function against(frames, options = {}) {
  const left = frames.flat();
  const killed = new AbortController();
  const guest = {
    send: (header) => (header.type === "response" ? new Promise(() => {}) : Promise.resolve()),
    kill: () => killed.abort(),
    async receive() {
      if (left.length > 0) return { body: Buffer.alloc(0), ...left.shift() };
      await new Promise((resolve) => killed.signal.addEventListener("abort", resolve));
      throw new GuestFault("it ended");
    },
  };
  const run = new JobRun(jobOf("shell", "", options), guest, new PackageProxy(new Repositories([]), http));
  const finished = await run.finish();
  expect(run.isSound).toBe(!killed.signal.aborted);
  return { ...finished, killed: killed.signal.aborted };
}

describe("a guest that does not keep the rules", () => {
  afterEach(() => vi.useRealTimers());

  it.each(["../a", "a/../../b", "/a", "a//b", "a/", ".", "", "a\\b", "a\0", "a\nb", "\udc80", "a".repeat(256)])(
    "cannot leave a file at %j",
    async (path) => {
      const finished = await against([STARTED, EXITED, file(path), file("__proto__/ação.txt"), DONE]);
      expect(textsOf(finished)).toEqual({ "__proto__/ação.txt": "x" });
      expect(finished.output).toContain("so not kept");
    },
  );

  const request = { type: "request", id: 0, port: 0, method: "GET", path: "/" };
  it.each([
    ["one path to two things", [STARTED, EXITED, file("a"), file("a")]],
    ["one path to two things", [STARTED, EXITED, file("a"), file("a/b")]],
    ["one path to two things", [STARTED, EXITED, file("a/b/c"), file("a/b")]],
    ["the size of a file", [STARTED, EXITED, file("a")[0], file("a", "xx")[1]]],
    ["the size of a file", [STARTED, EXITED, file("a")[0], DONE]],
    ["out of turn", [request]],
    ["out of turn", [STARTED, STARTED]],
    ["out of turn", [STARTED, EXITED, request]],
    ["too many requests at once", [STARTED, Array(9).fill(request)]],
  ])("loses its machine: %s (%#)", async (reason, frames) => {
    expect(await against(frames)).toEqual({
      output: expect.any(String),
      truncated: false,
      error: expect.stringContaining(reason),
      killed: true,
    });
  });

  it.each([
    ["2 files", [file("a"), file("b"), file("c")]],
    ["2 files", Array(3).fill({ type: "skipped", path: "a" })],
    ["1 MB", [file("a", "xx"), { type: "file", path: "b", size: 2 ** 20 - 1 }]],
    ["1 MB", [{ type: "file", path: "a", size: Number.MAX_SAFE_INTEGER }]],
  ])("cannot leave more than %s (%#)", async (limit, frames) => {
    const limits = { workspaceFiles: 2, workspaceBytes: 2 ** 20 };
    const { error, workspace } = await against([STARTED, EXITED, ...frames, DONE], { limits });
    expect([error, workspace]).toEqual([expect.stringContaining(`at most ${limit}`), undefined]);
  });

  it("cannot print past the limit, which cuts no character in two", async () => {
    const output = Array(100).fill({ type: "output", body: Buffer.from("éé") });
    expect(await against([STARTED, output, EXITED, DONE], { limits: { outputBytes: 7 } })).toMatchObject({
      output: "ééé",
      truncated: true,
    });
  });

  it.each([
    ["stopped answering", []],
    ["ran out of time", [STARTED]],
    ["stopped answering", [STARTED, EXITED, file("a")[0]]],
  ])("is killed by the server's clock: it %s (%#)", async (reason, frames) => {
    vi.useFakeTimers();
    const finished = against(frames);
    await vi.runAllTimersAsync();
    expect(await finished).toMatchObject({ error: expect.stringContaining(reason), killed: true });
  });
});
