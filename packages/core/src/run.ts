import { type Call, callsOf, changeCall } from "./calls.ts";
import type { Member } from "./config/groups.ts";
import type { Given } from "./context/given.ts";
import { digest } from "./digest.ts";
import { type Effects, trackEffects } from "./effects.ts";
import { type Event, type Parent, type Spent, shownText, type WaitingFor } from "./events.ts";
import { canonicalJson, type JsonObject } from "./json.ts";
import { addUsage, NO_USAGE, type Usage } from "./model.ts";
import type { ProblemCode } from "./problems.ts";
import type { SessionEvent } from "./session.ts";
import type { Attachment, CallStatus, Rung, RunKind, RunStatus, SessionFile, StopReason, Tier } from "./words.ts";

export interface Run extends Given {
  id: string;
  kind: RunKind;
  agent: string;
  user: string;
  input: string;
  /** The files that came with its messages, and how many of them have been read. */
  attachments: readonly Attachment[];
  attachmentsRead: number;
  recalled: boolean;
  tier?: Tier;
  undo?: Event<"input.received">["undo"];
  parent?: Parent;
  receivedAt: number;
  traceparent?: string;
  credentialsOf?: string;
  /** The session's variables as it started, with what it has saved since. A later run's choice is not this one's. */
  vars?: JsonObject;
  /** A flow's tool and arguments, the step that it has come to, and the results that it has kept. */
  flow?: { tool: string; input: JsonObject; path?: string; kept: JsonObject };
  status: RunStatus;
  /** What the run pinned when it started. */
  start?: Event<"run.started">;
  /** It has been handed off, and has yet to pin what its new agent works with. */
  unpinned?: boolean;
  guidance?: string;
  /** Those that it started with, and those that it has discovered. */
  tools: readonly string[];
  /** What its groups' servers listed, and whether that still stands. */
  members?: readonly Member[];
  discovered: boolean;
  /** The session's files that its tools may open. */
  files: readonly SessionFile[];
  /** The model that routing or a fallback gave it, and those that it fell back from, by their names in the config. */
  model?: string;
  left: readonly string[];
  /** While it waits: for what, and the nearest deadline. */
  waitingFor?: readonly WaitingFor[];
  until?: number;
  /** Messages that the model has yet to see. */
  steered: readonly string[];
  /** The model call in flight. */
  openStep?: Event<"step.started">;
  /** How many steps have finished, and how the last one did. */
  steps: number;
  reply?: { text: string; finish: Event<"step.finished">["finish"]; toolsOff: boolean };
  /** What the agent's checks made of that reply, and how many answers they have sent back. */
  verdict?: Event<"answer.checked">;
  rejections: number;
  /** The value of `steps` when the model was last reminded of its limits. */
  remindedAt?: number;
  /** The calls of the last finished step. */
  calls: readonly Call[];
  /** The value of `steps` when its present agent last made any. */
  calledAt?: number;
  effects: Effects;
  /** Every call that has ended. `acted`: it has an effect, and was sent. */
  made: readonly { tool: string; input: JsonObject; status: CallStatus; acted: boolean }[];
  /** Model failures since the last finished step, or since a recovery changed the request. */
  failures: readonly Event<"step.failed">[];
  /** How many rungs have fired, and the last one since a step finished. */
  recoveries: number;
  rung?: Rung;
  /** For each tool whose last search was weak, the rung that this led to. */
  weak: readonly { tool: string; rung: Rung }[];
  /** Whether the history has been cut for the coming request. */
  compacted: boolean;
  /** Fingerprints of the run's calls, and how many steps in a row have added none. */
  seen: readonly string[];
  staleSteps: number;
  /** Crashes since the run last got anywhere. */
  crashes: number;
  usage: Usage;
  costUsd: number | null;
  /** Time spent under a driver, up to `lastAt`. */
  spentMs: number;
  lastAt: number;
  stopRequested?: StopReason;
  stopCode?: ProblemCode;
  stopOutput?: string;
  /** Why its session is to be closed when it ends. */
  closes?: string;
  stopReason?: StopReason;
}

export type RunEvent = Exclude<Event, SessionEvent | { type: "input.received" | "session.forked" }>;

export function newRun({
  runId,
  kind,
  agent,
  user,
  text,
  attachments = [],
  tier,
  undo,
  parent,
  flow,
  traceparent,
  context,
  clientContext,
  credentialsOf,
  at,
}: Event<"input.received">): Run {
  return {
    id: runId,
    kind,
    agent,
    user,
    input: text,
    attachments,
    attachmentsRead: 0,
    recalled: false,
    tier,
    undo,
    parent,
    receivedAt: at,
    traceparent,
    context,
    clientContext,
    credentialsOf,
    flow: flow && { ...flow, kept: {} },
    status: "queued",
    tools: [],
    discovered: false,
    files: [],
    left: [],
    rejections: 0,
    recoveries: 0,
    weak: [],
    steered: [],
    steps: 0,
    calls: [],
    effects: [],
    made: [],
    failures: [],
    compacted: false,
    seen: [],
    staleSteps: 0,
    crashes: 0,
    usage: NO_USAGE,
    costUsd: 0,
    spentMs: 0,
    lastAt: at,
  };
}

export function foldRun(run: Run, event: RunEvent): Run {
  // Time in the queue, in a wait, or with no driver after a crash is not the run's to pay for.
  const driven = run.status === "running" && event.type !== "run.resumed";
  const spentMs = run.spentMs + (driven ? Math.max(0, event.at - run.lastAt) : 0);
  return {
    ...run,
    lastAt: event.at,
    spentMs: spentMs + (event.type === "child.ended" ? event.spent.timeMs : 0),
    effects: trackEffects(run.effects, event),
    ...change(run, event),
  };
}

function change(run: Run, event: RunEvent): Partial<Run> {
  if (event.type === "call.finished") {
    const weak = event.weak || event.status !== "ok" ? run.weak : weakApartFrom(run, event.tool);
    // A server that has its user's consent lists its tools.
    const discovered = run.discovered && !(event.status === "ok" && run.start?.groups?.includes(event.tool));
    return { ...changeCalls(run, event), costUsd: spend(run, event).costUsd, weak, discovered };
  }
  if (event.type === "call.nested") return { costUsd: spend(run, event).costUsd };
  if ("callId" in event) return changeCalls(run, event);
  switch (event.type) {
    case "input.added":
      if (event.answers) return { attachments: [...run.attachments, ...(event.attachments ?? [])] };
      return { steered: [...run.steered, event.text] };
    case "attachment.read":
      return { ...spend(run, event), attachmentsRead: run.attachmentsRead + 1, compacted: false, crashes: 0 };
    case "context.recalled":
      return { recalled: true };
    case "run.started":
      return { status: "running", start: event, tools: event.tools, crashes: 0, unpinned: false };
    case "run.handedOff":
      return { ...FOR_NEW_AGENT, agent: event.agent };
    case "child.ended":
      return spend(run, event.spent);
    case "flow.stepped":
      return stepped(run, event);
    case "close.requested":
      return { closes: event.reason };
    case "tools.discovered":
      return { tools: [...(run.start?.tools ?? []), ...event.tools], discovered: true, compacted: false };
    case "run.routed":
      return { ...spend(run, event), model: event.model };
    case "run.waiting":
      return { status: "waiting", waitingFor: event.for, until: event.until, crashes: 0 };
    case "run.woken":
      return { status: "queued", waitingFor: undefined, until: undefined };
    case "run.resumed":
      return {
        status: event.cause === "wait" ? "running" : run.status,
        openStep: undefined,
        calls: run.calls.map(forgetLookup),
        crashes: run.crashes + (event.cause === "crash" ? 1 : 0),
      };
    case "step.started":
      // A reply that was the answer is no longer, if a steered message made the run go on.
      return {
        openStep: event,
        reply: undefined,
        verdict: undefined,
        steered: [],
        remindedAt: event.reminder ? run.steps : run.remindedAt,
      };
    case "step.finished":
      return {
        ...spend(run, event),
        steps: run.steps + 1,
        reply: { text: shownText(event), finish: event.finish, toolsOff: run.openStep?.toolsOff ?? false },
        calls: callsOf(event),
        calledAt: event.parts.some(({ type }) => type === "call") ? run.steps : run.calledAt,
        failures: [],
        rung: undefined,
        compacted: false,
        crashes: 0,
      };
    case "step.failed":
      if (event.failure.cause === "handover") return spend(run, event);
      return { ...spend(run, event), failures: [...run.failures, event] };
    case "recovery.attempted":
      if (event.tool) return climbed(run, event.tool, event.rung);
      return {
        recoveries: run.recoveries + 1,
        rung: event.rung,
        ...(event.rung !== "retry" && { failures: [], compacted: false }),
        ...(event.models && { model: event.models.to, left: [...run.left, event.models.from] }),
      };
    case "answer.checked":
      return { verdict: event, rejections: run.rejections + (event.problem ? 1 : 0) };
    case "context.compacted":
      return { compacted: true };
    case "context.summarized":
      return spend(run, event);
    case "alert.raised":
    case "tools.loaded":
      return {};
    case "calls.planned":
      return { calls: event.calls };
    case "stop.requested":
      return run.stopRequested ? {} : { stopRequested: event.reason, stopCode: event.code, stopOutput: event.output };
    case "run.ended":
      return { status: "ended", stopReason: event.stopReason, openStep: undefined };
  }
}

const FOR_NEW_AGENT = {
  unpinned: true,
  ...{ model: undefined, left: [], discovered: false, recalled: false, compacted: false },
  ...{ calledAt: undefined, rejections: 0 },
} satisfies Partial<Run>;

/** A flow may make the same call again and again, and is not stuck for that. */
function stepped({ flow }: Run, { path, kept }: Event<"flow.stepped">): Partial<Run> {
  const results = kept ? { ...flow?.kept, [kept.name]: kept.result } : flow?.kept;
  return { flow: flow && { ...flow, path, kept: results ?? {} }, calls: [], seen: [], staleSteps: 0 };
}

function climbed(run: Run, tool: string, rung: Rung): Partial<Run> {
  return { recoveries: run.recoveries + 1, weak: [...weakApartFrom(run, tool), { tool, rung }] };
}

function weakApartFrom({ weak }: Run, tool: string): Run["weak"] {
  return weak.filter((search) => search.tool !== tool);
}

function spend(run: Run, { usage = NO_USAGE, costUsd = 0 }: Partial<Spent>): Partial<Run> {
  return {
    openStep: undefined,
    usage: addUsage(run.usage, usage),
    costUsd: run.costUsd === null || costUsd === null ? null : run.costUsd + costUsd,
  };
}

function changeCalls(run: Run, event: Extract<Event, { callId: string }>): Partial<Run> {
  const ended = event.type === "call.finished" || event.type === "call.refused";
  const factsMayChange = event.type === "call.failed" || (event.type === "call.started" && event.effect !== "read");
  const calls = run.calls
    .map((call) => (call.id === event.callId ? { ...call, ...changeCall(call, event) } : call))
    .map((call) => (factsMayChange ? forgetLookup(call) : call));
  if (!ended) return { calls };
  const { input = {}, started } = calls.find(({ id }) => id === event.callId) ?? {};
  const acted = started !== undefined && started.effect !== "read";
  const made = [...run.made, { tool: event.tool, input, status: event.status, acted }];
  if (calls.some((call) => !call.outcome)) return { calls, made, crashes: 0 };

  const fresh = calls.map(fingerprint).filter((print) => !run.seen.includes(print));
  const staleSteps = fresh.length > 0 ? 0 : run.staleSteps + 1;
  return { calls, made, crashes: 0, seen: [...run.seen, ...fresh], staleSteps };
}

/** A call in doubt keeps the facts that it was sent on: read again, they might show its own effect and forbid it. */
function forgetLookup(call: Call): Call {
  return call.lookup && !call.inDoubt ? { ...call, lookup: undefined } : call;
}

/** Reading again and learning something new is progress. Asking for the same effect again never is. */
export function fingerprint({ tool, input, started, outcome }: Call): string {
  return digest(canonicalJson([tool, input, started?.effect === "read" ? outcome : null]));
}

/** The run that the user started, which this one is or works for. */
export function rootIdOf({ id, parent }: Pick<Run, "id" | "parent">): string {
  return parent?.root ?? id;
}

/** The call by which a run is waiting for its user's answer, if any. */
export function pendingQuestion({ calls, stopRequested }: Run): Call | undefined {
  return stopRequested ? undefined : calls.find(({ wait }) => wait?.for.kind === "user");
}
