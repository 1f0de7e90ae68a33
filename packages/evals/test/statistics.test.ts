import { expect, test } from "vitest";
import { reportOf } from "../src/report/report.ts";
import {
  kappa,
  meanInterval,
  meansInterval,
  shareInterval,
  sharesInterval,
  signTest,
} from "../src/report/statistics.ts";

const flags = (hits, n) => Array.from({ length: n }, (_, index) => Number(index < hits));
const near = (low, high) => ({ low: expect.closeTo(low, 3), high: expect.closeTo(high, 3) });

test("intervals of shares are those of Newcombe's worked examples (Statistics in Medicine, 1998)", () => {
  expect(shareInterval(81, 263)).toEqual(near(0.2553, 0.3662));
  expect(shareInterval(0, 20)).toEqual(near(0, 0.1611));
  expect(sharesInterval(flags(48, 80), flags(56, 70))).toEqual(near(0.0524, 0.3339));
  expect(sharesInterval(flags(0, 20), flags(0, 10))).toEqual(near(-0.1611, 0.2775));
});

test("intervals of means use Student's t", () => {
  expect(meanInterval([1, 2, 3, 4, 5])).toEqual(near(3 - 2.776 * Math.SQRT1_2, 3 + 2.776 * Math.SQRT1_2));
  expect(meanInterval(flags(10, 21)).high - 10 / 21).toBeCloseTo(2.086 * Math.sqrt(110 / 21 / 20 / 21), 3);
  expect(meansInterval([1, 2, 3, 4, 5], [3, 4, 5, 6, 7])).toEqual(near(2 - 2.306, 2 + 2.306));
  expect([meanInterval([1]), meansInterval([2, 2], [3, 3])]).toEqual([null, { low: 1, high: 1 }]);
});

test("the sign test and kappa have their textbook values", () => {
  expect([signTest([]), signTest([1, 1, 1, 1, 1, 0]), signTest([1, 1, 1, 1, 1, 1, 1, 1, -1, -1])]).toEqual([
    1,
    1 / 16,
    112 / 1024,
  ]);
  const pairs = (count, ...pair) => Array(count).fill(pair);
  expect(
    kappa([...pairs(20, true, true), ...pairs(5, true, false), ...pairs(10, false, true), ...pairs(15, false, false)]),
  ).toBeCloseTo(0.4);
  expect([kappa([]), kappa(pairs(3, true, true))]).toEqual([null, null]);
});

function compare(first, second, paired) {
  const score = { precision: null, retrievalScore: null, costUsd: null, tokens: 1, latencyMs: 1 };
  const trials = [first, second].flatMap((all, side) => all.map((hit, pair) => ({ side, pair, passed: !!hit, score })));
  return reportOf(["a", "b"], trials, paired).comparison;
}

test("it takes six cases that all change one way to make a winner, and thirty runs in each window", () => {
  expect([5, 6].map((n) => compare(flags(n, n), flags(0, n), true).winner)).toEqual([null, 0]);
  expect([29, 30].map((n) => compare(flags(0, n), flags(n, n), false).winner)).toEqual([null, 1]);
});

test.each([
  [true, 12],
  [true, 100],
  [false, 40],
])("of equal sides (paired: %s, n: %i), about one in twenty at most gets a winner", (paired, n) => {
  let seed = 7;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const side = () => Array.from({ length: n }, () => random() < 0.7);
  const results = Array.from({ length: 2_000 }, () => compare(side(), side(), paired));
  expect(results.filter(({ winner }) => winner !== null).length / results.length).toBeLessThan(0.06);
  const covers = ({ deltas: [{ interval }] }) => interval.low <= 0 && interval.high >= 0;
  expect(results.filter(covers).length / results.length).toBeGreaterThan(0.93);
});
