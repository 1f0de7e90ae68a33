import type { Member } from "./config/groups.ts";
import type { Given } from "./context/given.ts";
import type { Json, JsonObject } from "./json.ts";
import { type Finish, type ModelFailure, textOf, type Usage } from "./model.ts";
import type { ProblemCode } from "./problems.ts";
import type {
  AlertKind,
  ApprovalStatus,
  Attachment,
  Author,
  Awaited,
  CallApprovalKind,
  CallStatus,
  CutReason,
  Effect,
  Entry,
  Message,
  Outcome,
  Router,
  Rung,
  RunKind,
  StepPart,
  StopReason,
  Template,
  Tier,
  WaitKind,
} from "./words.ts";

/** Stored with every event. A change to a shape below raises it, and `upgrade` learns the older shape. */
export const JOURNAL_VERSION = 1;

export interface Limits {
  steps: number;
  timeMs: number;
  costUsd?: number;
  /** How often an answer that fails its checks is sent back. Unset if the agent has none. */
  answerRetries?: number;
}

/** Why a tool is outside agent ∩ user ∩ flags. */
export type Withheld = "agent" | "role" | "flag";

/** An effect that happened, and whose tool says how to undo it. `input` includes the bound arguments. */
export type Undoable = Pick<Outcome, "result" | "whole"> & {
  callId: string;
  tool: string;
  input: JsonObject;
  /** The session's variables as it was sent. */
  vars?: JsonObject;
};

/** What a read that the harness made for a call came to. */
export type Finding = { ok: boolean; result: Json };

export type Spent = { usage: Usage; costUsd: number | null };

/** What ties a child run to the call that waits for it. */
export interface Parent {
  runId: string;
  callId: string;
  /** The run that the user started. */
  root: string;
  /** The agent of each run above this one, from the root down. */
  agents: string[];
  configVersion: number;
  /** What is left of the parent's own limits. */
  left: Pick<Limits, "timeMs" | "costUsd">;
}

export type WaitingFor = {
  kind: WaitKind;
  id: string;
  question?: string;
  url?: string;
  /** Of a credential. */
  name?: string;
  /** The call that a client is to make. */
  tool?: string;
  input?: JsonObject;
};

export interface PlannedCall {
  id: string;
  tool: string;
  input: JsonObject;
  /** Why it cannot be made as it stands. */
  malformed?: string;
  /** The call that this one undoes, and the session's variables as that one had them. */
  undoes?: string;
  vars?: JsonObject;
  /** Set for one of its agent's `onStart` reads: a digest of the context that those depend on. */
  onStart?: string;
}

/** The labels of the guardrails that masked something in a text. */
type Redacted = { redacted?: string[] };

/** The reads that were sent while the model was still writing, whether or not their results came to be used. */
type ReadAhead = { readAhead?: { callId: string; tool: string; input: JsonObject; at: number }[] };

/** `show` lets the session's user see the call's input and result. */
type AboutCall = { callId: string; tool: string; show?: true };

interface Bodies {
  /**
   * Opens a session that starts where another stood, at the end of the run `runId`; or with no `from`, where a client
   * says that its conversation stands.
   */
  "session.forked": Given & {
    from?: string;
    vars?: JsonObject;
    entries: Entry[];
    summary?: string;
    backlog: Entry[];
    messages: Message[];
    untrusted?: true;
  };

  // These are about the session. Unless said otherwise, each has a `runId` of its own, which names no run.

  /** Said to the user with no model. A flow's has the `runId` of its root. */
  "message.added": { agent: string; user: string; text: string; template?: Template; from: Author };
  /** `runId` is that of what was not delivered, if that is known. */
  "delivery.failed": { channel?: string; code: string; reason: string };
  /** `reason` is for the person who takes over. */
  "session.escalated": { reason?: string };
  "session.takenOver": object;
  /** `note` is for the model. */
  "session.handedBack": { note?: string };
  /** From now on this agent answers. `runId` is the root of the run that handed it off. */
  "session.handedOff": { agent: string };
  "session.closed": { reason: string; from: Author | "user" };

  /** Takes the place of the session's earlier context of the same kind. */
  "context.set": Given;
  /** `runId` is the run that holds them. Their values are in no journal. */
  "credentials.given": { names: string[] };

  /** Its context is whole: the session's, with the message's own laid over it. */
  "input.received": Redacted &
    Given & {
      kind: RunKind;
      agent: string;
      user: string;
      text: string;
      attachments?: Attachment[];
      tier?: Tier;
      /** The run that this text was steered into, and that waited or ended before reading it. */
      movedFrom?: string;
      /** What an undo run is to undo, oldest first, the config that those calls were made under, and who asked. */
      undo?: { parent: string; configVersion: number; effects: Undoable[]; by: string; cause?: string };
      parent?: Parent;
      /** The tool that a flow run carries out, and its arguments. */
      flow?: { tool: string; input: JsonObject };
      /** The W3C trace context that the request for this run, or for its root, came with. */
      traceparent?: string;
      /** The earlier run whose credentials it goes on with. */
      credentialsOf?: string;
    };
  /** A message that joins a run: at its next step, or as the answer to the call `answers`. */
  "input.added": Redacted & { text: string; attachments?: Attachment[]; answers?: string };
  /** Pins what every step of the run works with. */
  "run.started": {
    configVersion: number;
    roles: string[];
    tools: string[];
    withheld?: Record<string, Withheld>;
    /** Those whose servers are asked for their tools before the first step. */
    groups?: string[];
    limits: Limits;
    /** Tools whose failure fails the run. */
    critical?: string[];
    onFailure?: "undo";
    /** The agent's routing flag is on for this user. */
    routing?: true;
    /** The agent's recent p95 was over its threshold, so the run works with less context. */
    slow?: { p95Ms: number };
    /** Where the days of the tenant's budgets begin, if not in UTC. */
    timezone?: string;
    /** What follows the agent's instructions, such as its rules. Set only where it differs from the run before's. */
    guidance?: string;
    /** The local time, and which of the tenant's hours are open. */
    situation?: string;
    /** Its tools are intents: the model may pick one, and then only words the reply. */
    intents?: true;
    parentId?: string;
    /** The run has been handed off, and pins its new agent's tools. */
    again?: true;
  };
  /** The run goes on as the agent that its session was handed to. */
  "run.handedOff": { agent: string };
  /** A child has ended. What it spent and did now counts as this run's too. */
  "child.ended": { childId: string; spent: Spent & { timeMs: number }; effects?: Undoable[] };
  /** A flow has come to the step at `path`. `kept` is the result of the one before, under its name. */
  "flow.stepped": { path: string; kept?: { name: string; result: Json } };
  /** The session is to be closed when this run has answered. */
  "close.requested": { reason: string };
  /**
   * `tools` join those that the run started with. `members` is all that the servers listed, and is set only where it
   * differs from the last time. `unavailable` says why a group or a member is missing.
   */
  "tools.discovered": {
    tools: string[];
    members?: Member[];
    withheld?: Record<string, Withheld>;
    unavailable?: Record<string, string>;
  };
  /** The model reads `text`, or its `excerpt` if it is over its budget, or why there is none. `cause` is for admins. */
  "attachment.read": Redacted &
    Partial<Spent> & { file: Attachment; cause?: string } & ({ text: string; excerpt?: string } | { error: string });
  /**
   * What was remembered for this run, if anything. `keys` name its parts, so that none is shown twice. With `replaces`,
   * all that was recalled before leaves the history.
   */
  "context.recalled": { text?: string; keys?: string[]; replaces?: true; failed?: true };
  /** `model` is a name in the config. Only the classifier spends. */
  "run.routed": Partial<Spent> & { tier: Tier; model: string; by: Router; why: string };
  /**
   * `until` is the nearest deadline, when a timer wakes the run if nothing has before. `for` ends with what the run's
   * child waits for, and so is said again when that changes. `goesOn`: because the child has stopped waiting.
   */
  "run.waiting": { for: WaitingFor[]; until?: number; goesOn?: true };
  /** Something that it waited for has happened, and the run queues for its session again. */
  "run.woken": object;
  /** A driver takes the run up again: after a wait, or from another driver, with `cutStep` inside a model call. */
  "run.resumed": { cause: "wait" | "crash" | "handover"; cutStep?: true };
  /** `output` is a flow's last words, which then are the answer. */
  "stop.requested": { reason: StopReason; code?: ProblemCode; by?: string; output?: string };
  /**
   * `error` is for admins. With `withdrawn`, the run's content leaves the history, where it would fail every run. With
   * `quiet`, the user is told nothing: the run is a child, or the agent may not speak.
   */
  "run.ended": {
    stopReason: StopReason;
    output: string;
    data?: Json;
    code?: ProblemCode;
    error?: string;
    withdrawn?: true;
    quiet?: true;
  };
  /** A security event. `rule` is the guardrail's label, or the tool's name. */
  "alert.raised": { kind: AlertKind; rule: string };

  "step.started": {
    step: number;
    provider: string;
    model: string;
    pipeline: number;
    /** Digests of the whole request, and of what precedes its messages. */
    hash: string;
    prefix: string;
    reminder?: string;
    toolsOff?: true;
    /** The request's size, by `estimateTokens`. */
    tokens: number;
    /** Held against the tenant's budgets until the step's real cost is known. */
    reservedUsd?: number;
  };
  /**
   * `stopped`: the run was told to stop, and `parts` is the text that had arrived. With `screened`, output rules were
   * applied: users see no reasoning, and its `text`, if it has one, in place of the model's.
   */
  "step.finished": Spent &
    ReadAhead & { parts: StepPart[]; finish: Finish | "stopped"; screened?: Redacted & { text?: string } };
  "step.failed": Spent & ReadAhead & { failure: ModelFailure; retryAt?: number };
  /** A fallback's `models` are names in the config. `tool` is the one whose search was weak. */
  "recovery.attempted": { rung: Rung; cause: string; models?: { from: string; to: string }; tool?: string };
  /** With a `problem`, the answer was sent back. `data` is an answer that fits the agent's schema. */
  "answer.checked": { problem?: string; data?: Json };

  /**
   * Of the history's entries, the oldest `cleared` lose their results and the oldest `dropped` move to the backlog,
   * which loses its own oldest `forgotten`. `tokens` is the context's size before, and `window` what it was held to.
   */
  "context.compacted": {
    reason: CutReason;
    tokens: number;
    window: number;
    cleared: number;
    dropped: number;
    forgotten?: number;
    summarize?: true;
  };
  /** The new summary, which builds on the last and takes in the backlog's oldest `covers` entries; or why there is none. */
  "context.summarized": Spent & { model: string } & ({ text: string; covers: number } | { error: string });
  /** These join the tools that the session's model is shown. */
  "tools.loaded": { tools: string[] };

  /** Calls that no model asked for. */
  "calls.planned": { calls: PlannedCall[] };
  "call.lookedUp": Finding & { callId: string };
  /** The gate let the call through by `rule`. For anything but a read this is the intent, committed before acting. */
  "call.started": AboutCall & {
    input: JsonObject;
    bound?: JsonObject;
    effect: Effect;
    rule: string;
    attempt: number;
    /** The keys that the call now holds across the tenant. */
    once?: string[];
    /** The value of its tool's `once`. */
    businessKey?: Json;
    undoable?: true;
    /** For its undo. */
    vars?: JsonObject;
    /** What it gives is text from outside. */
    untrusted?: true;
  };
  /** With `refused`, neither this attempt nor an earlier one has had an effect. */
  "call.waiting": { callId: string; for: Awaited; until?: number; refused?: true };
  /** It has the consent or the credential that it waited for. */
  "call.consented": { callId: string };
  /** A read that the call `callId` made by itself, as code does. No model saw its result, and that is not kept. */
  "call.nested": AboutCall & {
    id: string;
    input: JsonObject;
    bound?: JsonObject;
    rule: string;
    status: CallStatus;
    untrusted?: true;
    costUsd?: number;
  };
  /** An attempt came to nothing. `inDoubt`: this attempt or an earlier one may still have had its effect. */
  "call.failed": { callId: string; result: Json; inDoubt: boolean; retryAt?: number; timedOut?: true };
  /** The target was asked whether a call in doubt happened, and its answer settled nothing. */
  "call.unreconciled": { callId: string; result: Json };
  /**
   * `reconciled`: the outcome is what the target said when asked afterwards. `weak`: a search found nothing good.
   * `costUsd` is what the tool's own models cost.
   */
  "call.finished": AboutCall & Outcome & { reconciled?: true; weak?: true; costUsd?: number };
  /** The call ended without ever starting. */
  "call.refused": AboutCall & Outcome & { input: Json; rule: string };

  /** `input` is the arguments as they are sent, less any secrets. `by` is the roles that may decide, besides admin. */
  "approval.requested": {
    approvalId: string;
    kind: CallApprovalKind;
    callId: string;
    tool: string;
    show?: true;
    user: string;
    input: JsonObject;
    summary: string;
    by: string[];
    lookup?: Json;
    expiresAt?: number;
    afterUnknown?: true;
    afterUntrusted?: true;
    /** For an outcome: the call that this one was to undo, and what may be seen of its result. */
    undoes?: string;
    select?: string[];
  };
  /** An outcome may be decided long after its run has ended. `as` is the roles that gave the decider the right. */
  "approval.decided": {
    approvalId: string;
    callId: string;
    status: Exclude<ApprovalStatus, "pending">;
    by?: string;
    user?: string;
    as?: string[];
    reason?: string;
    result?: Json;
    whole?: Json;
  };
}

export type EventType = keyof Bodies;

/** An event before it has a time. */
export type Draft<T extends EventType = EventType> = { [K in T]: { type: K; runId: string } & Bodies[K] }[T];

/** `at` is in milliseconds since the epoch. */
export type Event<T extends EventType = EventType> = Draft<T> & { at: number };

/** A committed event. `seq` counts from 1 in each session, with no gaps. */
export type JournalEvent = Event & { seq: number };

/** A step's text as its user reads it. */
export function shownText({ parts, screened }: Draft<"step.finished">): string {
  return screened?.text ?? textOf(parts);
}

/** Brings a stored event to the present shape. */
export function upgrade(version: number, stored: object): JournalEvent {
  if (version > JOURNAL_VERSION) {
    throw new Error(`This session has events of version ${version}; this release reads up to ${JOURNAL_VERSION}.`);
  }
  return stored as JournalEvent;
}
