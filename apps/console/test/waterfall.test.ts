import { expect, test } from "vitest";
import { waterfall } from "../src/runs/waterfall.ts";

const DAY = 86_400_000;
const entry = (type, at, ms, rest = {}) => ({ type, at: new Date(at).toISOString(), ms, ...rest });
const run = (ms, entries, children = []) => ({ runId: "a", at: new Date(0).toISOString(), ms, entries, children });
const places = (rows) => rows.map(({ from, to }) => [from, to].map((place) => Math.round(place * 130)));

test("a day's wait leaves room for the work around it", () => {
  const entries = [
    entry("step", 0, 50),
    entry("wait", 50, DAY, { for: [{ kind: "approval" }] }),
    entry("step", DAY + 50, 50),
  ];
  const rows = waterfall(run(DAY + 100, entries), 2 * DAY);
  expect(places(rows)).toEqual([
    [0, 50],
    [50, 80],
    [80, 130],
  ]);
  expect(rows[1].ms).toBe(DAY);
});

test("what has not ended lasts until now, and a run of no time has no NaN", () => {
  expect(places(waterfall(run(null, [entry("step", 65, null)]), 130))).toEqual([[65, 130]]);
  expect(places(waterfall(run(0, [entry("wait", 0, 0, { for: [{ kind: "timer" }] })]), 5))).toEqual([[0, 0]]);
});

test("a call's reads and child runs stand under it", () => {
  const child = { runId: "b", parent: { runId: "a", callId: "c" }, entries: [entry("step", 2, 1)] };
  const entries = [
    entry("call", 0, 9, { callId: "c" }),
    entry("wait", 0, 9, { for: [{ kind: "run" }] }),
    entry("call", 1, 1, { callId: "d", parentCallId: "c" }),
  ];
  const rows = waterfall(run(9, entries, [child]), 9);
  expect(rows.map(({ entry, run, depth }) => [entry.type, run.runId, depth])).toEqual([
    ["call", "a", 0],
    ["call", "a", 1],
    ["step", "b", 1],
  ]);
});
