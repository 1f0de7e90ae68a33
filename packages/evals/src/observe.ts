import type { TraceCall } from "@arreio/contract";
import { type Event, FLOW_WAIT, type Json, type StopReason, shownText, toldBy } from "@arreio/core";
import { timelineOf, waitedMs } from "@arreio/runtime";

/** The names that scripted stand-ins go by. */
export const SCRIPTED = /^scripted\b/;

/** What a turn did, in the terms that checks have. */
export interface Observed {
  calls: TraceCall[];
  text: string;
  /** What was streamed on the way, such as words before a call. */
  streamed: string[];
  /** It never began, as its user may not use its agent. */
  wasTurnedAway: boolean;
  stopReason: StopReason | "waiting";
  error?: string;
  data?: Json;
  steps: number;
  tokens: number;
  costUsd: number | null;
  latencyMs: number;
  scripted: boolean;
}

/** `events` are a turn's, those of child runs included, and `runId` is the run that answers it. */
export function observe(events: readonly Event[], runId: string): Observed {
  const own = events.filter((event) => event.runId === runId);
  const end = own.find((event) => event.type === "run.ended");
  const usages = events.flatMap((event) => ("usage" in event && event.usage) || []);
  const lasted = ((end ?? own.at(-1))?.at ?? 0) - (events[0]?.at ?? 0);
  // The question that a turn's message answers is a call of the turn before.
  const answered = events[0]?.type === "input.added" ? events[0].answers : undefined;
  const hasBegun = own[0]?.type !== "input.received" || own.some(({ type }) => type === "run.started");
  return {
    calls: timelineOf(events, undefined).filter(
      (entry): entry is TraceCall => entry.type === "call" && entry.rule !== FLOW_WAIT && entry.callId !== answered,
    ),
    streamed: events.flatMap((event) => (event.type === "step.finished" ? shownText(event) : [])),
    wasTurnedAway: !hasBegun && end?.stopReason === "blocked" && end.code !== "input_blocked",
    text: events.flatMap((event) => toldBy(event)?.text || []).join("\n\n"),
    stopReason: end?.stopReason ?? "waiting",
    error: end?.error,
    data: end?.data,
    steps: events.filter(({ type }) => type === "step.finished").length,
    tokens: sum(usages.map(({ inputTokens, outputTokens }) => inputTokens + outputTokens)),
    costUsd: totalCost(events.map((event) => ("costUsd" in event && event.costUsd !== undefined ? event.costUsd : 0))),
    latencyMs: Math.max(0, lasted - waitedMs(timelineOf(own, undefined))),
    scripted: events.some((event) => event.type === "step.started" && SCRIPTED.test(event.model)),
  };
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

/** Null if any part has no known price. */
export function totalCost(costs: readonly (number | null)[]): number | null {
  return costs.includes(null) ? null : sum(costs as number[]);
}

/** Each once, in the order that they were found. */
export function documentsOf({ calls }: Pick<Observed, "calls">): string[] {
  return [...new Set(calls.flatMap(({ retrieved = [] }) => retrieved.map(({ document }) => document)))];
}
