import { type Event, FLOW_WAIT, foldRun, isJsonObject, type Json, type Run, retrievedIn } from "@arreio/core";
import { type Counts, latencyBucket } from "./counts.ts";

/** `child.ended` repeats what a child's own events have spent, under a key of its own, and so adds nothing here. */
export function spendingOf(event: Event): Counts | undefined {
  const usage = "usage" in event ? event.usage : undefined;
  const costUsd = "costUsd" in event ? event.costUsd : undefined;
  if (usage === undefined && costUsd === undefined) return undefined;
  return { ...usage, ...(costUsd === null ? { unpricedCalls: 1 } : { costUsd }) };
}

/** `run` is as it stood before the event. */
export function outcomeOf(event: Event, run: Run): Counts | undefined {
  switch (event.type) {
    case "call.nested":
    case "call.refused":
      return { [`call:${event.status}`]: 1 };
    case "call.finished": {
      // A flow's own wait is journaled as a call, but is no tool's.
      if (run.calls.some(({ id, started }) => id === event.callId && started?.rule === FLOW_WAIT)) return undefined;
      const hits = event.status === "ok" ? searchIn(event.result) : undefined;
      // Any tool can answer with hits, on any scale.
      const search = hits && { searches: 1, bestScores: Math.min(1, Math.max(0, hits[0]?.score ?? 0)) };
      return { [`call:${event.problem ? "error" : event.status}`]: 1, ...search };
    }
    case "alert.raised":
      return { [`alert:${event.kind}`]: 1 };
    case "run.ended": {
      // A child's time is part of its parent's, and its end is the result of a call.
      if (run.parent) return { childRuns: 1 };
      const latency = run.start && { [`ms:${latencyBucket(foldRun(run, event).spentMs)}`]: 1 };
      return { runs: 1, [`stop:${event.stopReason}`]: 1, ...latency };
    }
    default:
      return undefined;
  }
}

/**
 * An empty list has every shape, so it counts only from a `search` tool, which also gives its lead. Otherwise an API
 * with `hits` of its own would be counted just when it finds nothing.
 */
function searchIn(result: Json) {
  const hits = retrievedIn(result);
  return hits?.length || (isJsonObject(result) && "leadOverSecond" in result) ? hits : undefined;
}
