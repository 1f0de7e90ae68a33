import type { Interval } from "@arreio/contract";
import { sum } from "../observe.ts";

// Every interval here is at 95%.

const Z = 1.959964;
/** Student's t, by degrees of freedom from 1. Past these, a series is within 0.001 of it. */
const SMALL_T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

export function mean(values: readonly number[]): number | null {
  return values.length === 0 ? null : sum(values) / values.length;
}

/** Wilson's, for a share. */
export function shareInterval(hits: number, n: number): Interval | null {
  if (n === 0) return null;
  const centre = (hits + Z ** 2 / 2) / (n + Z ** 2);
  const half = (Z / (n + Z ** 2)) * Math.sqrt((hits * (n - hits)) / n + Z ** 2 / 4);
  return { low: hits === 0 ? 0 : centre - half, high: hits === n ? 1 : centre + half };
}

/** Newcombe's, for the second share less the first, of different trials. Each value is 0 or 1. */
export function sharesInterval(first: number[], second: number[]): Interval | null {
  const [a, b] = [shareInterval(sum(first), first.length), shareInterval(sum(second), second.length)];
  if (!a || !b) return null;
  const [p, q] = [sum(first) / first.length, sum(second) / second.length];
  return { low: q - p - Math.hypot(q - b.low, a.high - p), high: q - p + Math.hypot(b.high - q, p - a.low) };
}

/** Agresti and Min's, for a change in a share of the same cases. Each change is -1, 0 or 1. */
export function pairedSharesInterval(changes: number[]): Interval {
  const count = (change: number) => changes.filter((each) => each === change).length + 0.5;
  const [gained, lost, n] = [count(1), count(-1), changes.length + 2];
  const { low, high } = around((gained - lost) / n, (Z * Math.sqrt(gained + lost - (gained - lost) ** 2 / n)) / n);
  // It leans toward no change, which must not leave out the change that was seen.
  const seen = sum(changes) / changes.length;
  return { low: Math.max(-1, Math.min(low, seen)), high: Math.min(1, Math.max(high, seen)) };
}

/** Student's, for a mean. */
export function meanInterval(values: number[]): Interval | null {
  if (values.length < 2) return null;
  return around(sum(values) / values.length, t(values.length - 1) * Math.sqrt(varianceOfMean(values)));
}

/** Welch's, for the second mean less the first, of different trials. */
export function meansInterval(first: number[], second: number[]): Interval | null {
  if (first.length < 2 || second.length < 2) return null;
  const [a, b] = [varianceOfMean(first), varianceOfMean(second)];
  const freedom = (a + b) ** 2 / (a ** 2 / (first.length - 1) + b ** 2 / (second.length - 1)) || 1;
  return around(sum(second) / second.length - sum(first) / first.length, t(freedom) * Math.sqrt(a + b));
}

/** The exact two-sided sign test: how likely changes this one-sided are, if either direction is as likely. */
export function signTest(changes: number[]): number {
  const [up, down] = [changes.filter((each) => each > 0).length, changes.filter((each) => each < 0).length];
  const n = up + down;
  let term = 0.5 ** n;
  let tail = 0;
  for (let k = 0; k <= Math.min(up, down); k++) {
    tail += term;
    term *= (n - k) / (k + 1);
  }
  return Math.min(1, 2 * tail);
}

/** Cohen's. Null where chance alone would agree every time. */
export function kappa(pairs: [boolean, boolean][]): number | null {
  const share = (holds: (pair: [boolean, boolean]) => boolean) => pairs.filter(holds).length / pairs.length;
  const [p, q] = [share(([first]) => first), share(([, second]) => second)];
  const chance = p * q + (1 - p) * (1 - q);
  return chance < 1 ? (share(([first, second]) => first === second) - chance) / (1 - chance) : null;
}

function around(centre: number, half: number): Interval {
  return { low: centre - half, high: centre + half };
}

function varianceOfMean(values: number[]): number {
  const centre = sum(values) / values.length;
  return sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1) / values.length;
}

function t(freedom: number): number {
  const v = Math.max(1, Math.floor(freedom));
  return SMALL_T[v - 1] ?? Z + 2.3723 / v + 2.8225 / v ** 2 + 2.5558 / v ** 3;
}
