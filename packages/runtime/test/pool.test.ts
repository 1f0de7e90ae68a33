import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { Pool } from "../src/pool.ts";

test("the pool runs a few at once, lets tenants take turns, frees a stopped place and refuses a crowd", async () => {
  const pool = new Pool({ running: 1, taken: 5, takenByTenant: 4 }, () => new Error("Full."));
  const [started, gate, stop] = [[], [], new AbortController()];
  const run = (name, signal = new AbortController().signal) =>
    pool.run(name[0], signal, () => new Promise((done) => gate.push(done) && started.push(name)));

  const runs = [run("a1"), run("a2"), run("a3")];
  const stopped = run("a4", stop.signal);
  await expect(run("a5")).rejects.toThrow("Full.");
  runs.push(run("b1"));
  await expect(run("c1")).rejects.toThrow("Full.");
  stop.abort();
  await expect(stopped).rejects.toThrow();
  runs.push(run("c2"));

  for (let count = 1; count <= runs.length; count++) {
    await setImmediate();
    expect(started).toHaveLength(count);
    gate.shift()();
  }
  await Promise.all(runs);
  expect(started).toEqual(["a1", "b1", "c2", "a2", "a3"]);
});
