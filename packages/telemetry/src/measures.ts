import type { Call, Run } from "@arreio/core";

/** The bounds that the GenAI conventions advise: doubling from 10 ms, and quadrupling from one token. */
export const SECONDS_BUCKETS = Array.from({ length: 14 }, (_, power) => 0.01 * 2 ** power);
export const TOKEN_BUCKETS = Array.from({ length: 14 }, (_, power) => 4 ** power);

/** Two processes' clocks may differ. */
export function secondsBetween(start: number, end: number): number {
  return Math.max(0, end - start) / 1_000;
}

export function callOf({ calls }: Run, callId: string): Call | undefined {
  return calls.find(({ id }) => id === callId);
}
