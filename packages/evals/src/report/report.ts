import { type Delta, type Eval, type EvalSide, METRICS, type Metric, type Trial } from "@arreio/contract";
import { totalCost } from "../observe.ts";
import {
  kappa,
  mean,
  meanInterval,
  meansInterval,
  pairedSharesInterval,
  shareInterval,
  sharesInterval,
  signTest,
} from "./statistics.ts";

const SIGNIFICANT = 0.05;
/** With fewer runs in a window, intervals of skewed costs and times are too narrow. */
const MIN_UNPAIRED = 30;
const LESS_IS_BETTER: Metric[] = ["costUsd", "tokens", "latencyMs"];

/** `pair` is the same for a case's trials on both sides. */
export type Marks = Pick<Trial, "side" | "passed" | "score"> & { pair: number };

export function reportOf(labels: string[], trials: Marks[], paired: boolean): Pick<Eval, "sides" | "comparison"> {
  const [first = [], second] = labels.map((_, side) => trials.filter((trial) => trial.side === side));
  const sides = labels.map((label, side) => sideOf(label, side === 0 ? first : (second ?? [])));
  if (!second) return { sides };
  const deltas = METRICS.flatMap((metric) => (paired ? caseByCase : windowByWindow)(metric, first, second) ?? []);
  const winner = deltas.find(({ metric }) => metric === "passRate")?.better ?? null;
  return { sides, comparison: { paired, deltas, winner } };
}

function sideOf(label: string, trials: Marks[]): EvalSide {
  const n = valuesOf("passRate", trials).length;
  const passed = trials.filter((trial) => trial.passed).length;
  const means = Object.fromEntries(METRICS.map((metric) => [metric, mean(valuesOf(metric, trials))]));
  return {
    label,
    n,
    passed,
    passInterval: shareInterval(passed, n),
    means: means as EvalSide["means"],
    judge: judgeOf(trials),
  };
}

function judgeOf(trials: Marks[]): EvalSide["judge"] {
  const asked = trials.map(({ score }) => score).filter(({ judgeCostUsd }) => judgeCostUsd !== undefined);
  if (asked.length === 0) return undefined;
  const judged = asked.filter(({ judged }) => judged !== undefined);
  const rated = judged
    .filter(({ rating }) => rating)
    .map(({ judged, rating }): [boolean, boolean] => [!!judged, rating === "up"]);
  const agreed = rated.filter(([judge, people]) => judge === people).length;
  return {
    n: judged.length,
    passed: judged.filter(({ judged }) => judged).length,
    costUsd: totalCost(asked.map(({ judgeCostUsd = null }) => judgeCostUsd)),
    rated: rated.length,
    agreed,
    agreementInterval: shareInterval(agreed, rated.length),
    kappa: kappa(rated),
  };
}

function caseByCase(metric: Metric, first: Marks[], second: Marks[]): Delta | undefined {
  const others = new Map(second.map((trial) => [trial.pair, trial]));
  const pairs = first
    .map((trial) => valuesOf(metric, [trial, others.get(trial.pair) ?? []].flat()))
    .filter((pair): pair is [number, number] => pair.length === 2);
  if (pairs.length === 0) return undefined;
  const changes = pairs.map(([a, b]) => b - a);
  const interval = metric === "passRate" ? pairedSharesInterval(changes) : meanInterval(changes);
  return deltaOf(metric, [pairs.map(([a]) => a), pairs.map(([, b]) => b)], interval, signTest(changes) < SIGNIFICANT);
}

function windowByWindow(metric: Metric, first: Marks[], second: Marks[]): Delta | undefined {
  const [a, b] = [valuesOf(metric, first), valuesOf(metric, second)];
  if (a.length === 0 || b.length === 0) return undefined;
  const interval = (metric === "passRate" ? sharesInterval : meansInterval)(a, b);
  return deltaOf(metric, [a, b], interval, Math.min(a.length, b.length) >= MIN_UNPAIRED);
}

function deltaOf(metric: Metric, values: number[][], interval: Delta["interval"], isEnough: boolean): Delta {
  const [a = 0, b = 0] = values.map((side) => mean(side) ?? 0);
  const isClear = isEnough && interval !== null && (interval.low > 0 || interval.high < 0);
  const better = isClear ? Number(b > a !== LESS_IS_BETTER.includes(metric)) : null;
  return { metric, n: values.map(({ length }) => length), means: [a, b], delta: b - a, interval, better };
}

function valuesOf(metric: Metric, trials: Marks[]): number[] {
  return trials.flatMap(({ passed, score }) =>
    metric === "passRate" ? (passed === null ? [] : +passed) : (score[metric] ?? []),
  );
}
