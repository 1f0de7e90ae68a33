import { expect, test } from "vitest";
import { outcomeOf, spendingOf } from "../src/measure.ts";

const usage = { inputTokens: 10, outputTokens: 2, cacheReadTokens: 0, cacheWriteTokens: 0 };

test.each([
  [
    { type: "attachment.read", usage, costUsd: 0.5 },
    { ...usage, costUsd: 0.5 },
  ],
  [{ type: "attachment.read", costUsd: null }, { unpricedCalls: 1 }],
  [{ type: "call.finished", costUsd: 0.5 }, { costUsd: 0.5 }],
  [{ type: "call.nested", costUsd: 0.5 }, { costUsd: 0.5 }],
  [{ type: "step.started", reservedUsd: 0.5 }, undefined],
  [{ type: "child.ended", spent: { usage, costUsd: 0.5 } }, undefined],
])("what %j spent", (event, counts) => {
  expect(spendingOf(event)).toEqual(counts);
});

test("a result that fails its check is an error, and a score is kept between 0 and 1", () => {
  const finished = (rest) => outcomeOf({ type: "call.finished", status: "ok", result: null, ...rest }, { calls: [] });
  expect(finished({ problem: "It has no total." })).toEqual({ "call:error": 1 });
  const best = (score) => finished({ result: { hits: [{ document: "a", score }] } }).bestScores;
  expect([-3, 0.4, 1e308].map(best)).toEqual([0, 0.4, 1]);
});
