import type { RunTrace, Trace, TraceEntry } from "@arreio/client";

/** A wait is drawn no longer than this share of the run's working time, or a day's wait would hide all else. */
const LONGEST_WAIT = 0.3;

export interface Row {
  key: string;
  entry: TraceEntry;
  run: RunTrace;
  depth: number;
  ms: number;
  /** Where its bar begins and ends, from 0 to 1. */
  from: number;
  to: number;
}

type Span = [start: number, end: number];

/** Each entry in order, with a call's own reads and child runs under it. What has not ended lasts until `now`. */
export function waterfall(trace: Trace, now: number): Row[] {
  const runs = [trace, ...trace.children];
  const start = Date.parse(trace.at);
  const end = trace.ms === null ? now : start + trace.ms;
  const spanOf = (entry: TraceEntry): Span => {
    const at = Date.parse(entry.at);
    return [at, "ms" in entry ? (entry.ms === null ? Math.max(at, end) : at + entry.ms) : at];
  };

  const spans = runs.flatMap(({ entries }) => entries.map(spanOf));
  const waits = runs.flatMap(({ entries }) => entries.filter(isOutsideWait).map(spanOf));
  const place = scale([start, Math.max(end, ...spans.map(([, to]) => to))], waits);

  function rowsOf(run: RunTrace, depth: number, parentCallId?: string): Row[] {
    // A call is listed when it was asked for, and may have begun after a wait.
    const inOrder = [...run.entries.entries()].sort(([, a], [, b]) => Date.parse(a.at) - Date.parse(b.at));
    return inOrder.flatMap(([index, entry]) => {
      if ((entry.type === "call" ? entry.parentCallId : undefined) !== parentCallId) return [];
      // The child's own rows show what was waited for.
      if (entry.type === "wait" && (!isOutsideWait(entry) || entry.for.some(({ kind }) => kind === "run"))) return [];
      const [from, to] = spanOf(entry);
      const row = { key: `${run.runId} ${index}`, entry, run, depth, ms: to - from, from: place(from), to: place(to) };
      if (entry.type !== "call") return [row];
      const children = trace.children.filter(
        ({ parent }) => parent?.runId === run.runId && parent.callId === entry.callId,
      );
      return [row, ...rowsOf(run, depth + 1, entry.callId), ...children.flatMap((child) => rowsOf(child, depth + 1))];
    });
  }
  return rowsOf(trace, 0);
}

function isOutsideWait(entry: TraceEntry): boolean {
  return entry.type === "wait" && entry.for.some(({ kind }) => kind !== "run");
}

function scale([start, end]: Span, waits: Span[]): (time: number) => number {
  const apart: Span[] = [];
  for (const [from, to] of waits.toSorted(([a], [b]) => a - b)) {
    const last = apart.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else apart.push([from, to]);
  }
  const worked = apart.reduce((rest, [from, to]) => rest - (to - from), end - start);
  const longest = Math.max(1, worked * LONGEST_WAIT);
  const drawn = (time: number) =>
    apart.reduce((length, [from, to]) => {
      const inside = Math.max(0, Math.min(time, to) - from);
      return length - inside * (1 - Math.min(1, longest / (to - from)));
    }, time - start);
  return (time) => Math.max(0, drawn(time)) / Math.max(1, drawn(end));
}
