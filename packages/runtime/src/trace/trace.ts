import type { RunTrace, Trace } from "@arreio/contract";
import {
  type Config,
  type Event,
  foldRun,
  isSessionEvent,
  newRun,
  problemOf,
  type RunEvent,
  traceIdOf,
} from "@arreio/core";
import { allowingForLater } from "./reasons.ts";
import { timelineOf, waitedMs } from "./timeline.ts";
import { begun } from "./timing.ts";

/** The events of a run and of the runs below it, by run, out of its session's. */
export function familyOf(runId: string, events: Iterable<Event>): Map<string, Event[]> {
  const family = new Map<string, Event[]>([[runId, []]]);
  for (const event of events) {
    if (event.type === "input.received" && event.parent && family.has(event.parent.runId)) family.set(event.runId, []);
    family.get(event.runId)?.push(event);
  }
  return family;
}

/** The config that a run started with, and when the next was applied, if one has been. */
type Pinned = { config?: Config; supersededAt?: number };

/** A view of the journal and nothing else. `events` start at the run's input. */
export function traceOf(
  sessionId: string,
  runId: string,
  events: Event[],
  pinned: Pinned,
): Omit<Trace, "externalId" | "metadata"> {
  const [own, ...children] = [...familyOf(runId, events).values()].map((each) => runTrace(sessionId, each, pinned));
  return { ...(own as RunTrace), children };
}

function runTrace(sessionId: string, [first, ...events]: Event[], pinned: Pinned): RunTrace {
  const { config, supersededAt = Number.POSITIVE_INFINITY } = pinned;
  const input = first as Event<"input.received">;
  const ofType = <Type extends Event["type"]>(type: Type) =>
    events.filter((event) => event.type === type) as Event<Type>[];
  const [end] = ofType("run.ended");
  const lived = events.slice(0, end ? events.indexOf(end) + 1 : undefined).filter((event) => !isSessionEvent(event));
  const run = (lived as RunEvent[]).reduce(foldRun, newRun(input));
  const listed = [...ofType("run.started"), ...ofType("tools.discovered")];
  const routed = ofType("run.routed").at(-1);
  const entries = timelineOf(events, config).map((entry) => allowingForLater(entry, supersededAt));
  const offered = [...new Set(listed.flatMap(({ tools }) => tools))];
  const withheld = listed.flatMap((event) =>
    Object.entries({ ...event.withheld, ...("unavailable" in event && event.unavailable) }),
  );

  return {
    runId: run.id,
    sessionId,
    traceId: traceIdOf(run),
    kind: run.kind,
    agent: input.agent,
    user: run.user,
    parent: run.parent && { runId: run.parent.runId, callId: run.parent.callId },
    undoes: run.undo?.parent,
    input: run.input,
    context: run.context,
    clientContext: run.clientContext,
    configVersion: run.start?.configVersion ?? null,
    roles: run.start?.roles ?? [],
    tools: { offered, withheld: Object.fromEntries(withheld.filter(([name]) => !offered.includes(name))) },
    routing: routed && { tier: routed.tier, by: routed.by, why: routed.why },
    entries,
    status: run.status,
    stopReason: run.stopReason ?? null,
    output: end?.output ?? null,
    problem: end && problemOf(end),
    error: end?.error,
    usage: run.usage,
    costUsd: run.costUsd,
    ...begun(input.at),
    ms: end ? Math.max(0, end.at - input.at) : null,
    waitedMs: waitedMs(entries),
  };
}
