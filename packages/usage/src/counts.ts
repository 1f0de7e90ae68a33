import type { UsageFigures } from "@arreio/contract";
import type { AlertKind, CallStatus, StopReason, Usage } from "@arreio/core";

/** These names are stored. `ms:N` counts the runs whose latency rounds up to N. */
export type Counter =
  | keyof Usage
  | "runs"
  | "childRuns"
  | "costUsd"
  | "unpricedCalls"
  | "searches"
  | "bestScores"
  | `call:${CallStatus}`
  | `stop:${StopReason}`
  | `alert:${AlertKind}`
  | `ms:${number}`;

/** Only what adds up, so that any rows can be merged. What is missing is zero. */
export type Counts = Partial<Record<Counter, number>>;

/** The minutes and days of `usage.period` are the first characters of a time. */
export function minuteOf(at: number): string {
  return new Date(at).toISOString().slice(0, "2027-01-04T11:30".length);
}

/**
 * Rounds up by at most a tenth: 10, 11 … 20, 22 … 50, 55 … 100, 110. Round numbers are kept, so a percentile is over a
 * threshold such as 2 s only if the true one is.
 */
export function latencyBucket(ms: number): number {
  let unit = 1;
  while (ms > 100 * unit) unit *= 10;
  const step = unit * (ms > 50 * unit ? 5 : ms > 20 * unit ? 2 : 1);
  return Math.ceil(ms / step) * step;
}

export function figuresOf(counts: Counts): UsageFigures {
  const of = (counter: Counter) => counts[counter] ?? 0;
  return {
    runs: of("runs"),
    childRuns: of("childRuns"),
    inputTokens: of("inputTokens"),
    outputTokens: of("outputTokens"),
    cacheReadTokens: of("cacheReadTokens"),
    cacheWriteTokens: of("cacheWriteTokens"),
    cacheHitRate: ratio(of("cacheReadTokens"), of("inputTokens")),
    costUsd: of("costUsd"),
    unpricedCalls: of("unpricedCalls"),
    toolCalls: {
      ok: of("call:ok"),
      error: of("call:error"),
      denied: of("call:denied"),
      cancelled: of("call:cancelled"),
      unknown: of("call:unknown"),
    },
    toolSuccess: ratio(of("call:ok"), judgedCalls(counts)),
    searches: of("searches"),
    retrievalScore: ratio(of("bestScores"), of("searches")),
    latencyMs: percentiles(counts),
    stopReasons: Object.fromEntries(family(counts, "stop:")),
    securityEvents: Object.fromEntries(family(counts, "alert:")),
  };
}

/** A denial is the gate at work and a cancel is someone's choice: neither says how well a tool does. */
export function judgedCalls(counts: Counts): number {
  return (counts["call:ok"] ?? 0) + (counts["call:error"] ?? 0) + (counts["call:unknown"] ?? 0);
}

export function timedRuns(counts: Counts): number {
  return family(counts, "ms:").reduce((sum, [, runs]) => sum + runs, 0);
}

/** Drops the noise of binary fractions, which would make a mean of three scores of 0.7 less than 0.7. */
export function decimal(value: number): number {
  return Number(value.toFixed(12));
}

/** By nearest rank. */
function percentiles(counts: Counts): UsageFigures["latencyMs"] {
  const total = timedRuns(counts);
  if (total === 0) return null;
  const buckets = family(counts, "ms:").sort(([a], [b]) => Number(a) - Number(b));
  const at = (percent: number) => {
    let seen = 0;
    const reached = buckets.find(([, runs]) => {
      seen += runs;
      return seen * 100 >= total * percent;
    });
    return Number(reached?.[0]);
  };
  return { p50: at(50), p95: at(95), p99: at(99) };
}

function family(counts: Counts, prefix: string): [string, number][] {
  return Object.entries(counts)
    .filter(([counter]) => counter.startsWith(prefix))
    .map(([counter, amount = 0]) => [counter.slice(prefix.length), amount]);
}

function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : decimal(part / whole);
}
