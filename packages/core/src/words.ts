import type { Json, JsonObject } from "./json.ts";
import type { CallPart, ReasoningPart, TextPart } from "./model.ts";

export const RUN_KINDS = ["agent", "undo", "flow"] as const;
export type RunKind = (typeof RUN_KINDS)[number];

export const RUN_STATUSES = ["queued", "running", "waiting", "ended"] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

export const STOP_REASONS = [
  "completed",
  "max_steps",
  "budget_exceeded",
  "timeout",
  "no_progress",
  "prompt_too_long",
  "blocked",
  "escalated",
  "cancelled",
  "failed",
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

export const CALL_STATUSES = ["ok", "error", "denied", "cancelled", "unknown"] as const;
export type CallStatus = (typeof CALL_STATUSES)[number];

export const EFFECTS = ["read", "reversible", "irreversible"] as const;
export type Effect = (typeof EFFECTS)[number];

/** `tool`: may this call be made? `outcome`: did this call happen? For that, `approved` means that it did. */
export type CallApprovalKind = "tool" | "outcome";
/** A proposal is something that would reach other people's prompts. It belongs to no journal, and holds up no run. */
const PROPOSAL_KINDS = ["memory", "rule"] as const;
export type ProposalKind = (typeof PROPOSAL_KINDS)[number];
export const APPROVAL_KINDS = ["tool", "outcome", ...PROPOSAL_KINDS] as const;
export type ApprovalKind = (typeof APPROVAL_KINDS)[number];

export const APPROVAL_STATUSES = ["pending", "approved", "rejected", "expired", "withdrawn"] as const;
export type ApprovalStatus = (typeof APPROVAL_STATUSES)[number];

export const WAIT_KINDS = [
  "approval",
  "user",
  "timer",
  "signal",
  "callback",
  "retry",
  "consent",
  "run",
  "client",
  "credential",
] as const;
export type WaitKind = (typeof WAIT_KINDS)[number];

/** What a call that has started is waiting for. */
export type Awaited =
  | { kind: "user"; question: string }
  | { kind: "timer" }
  | { kind: "signal"; name: string; key: string }
  | { kind: "callback" }
  /** The target did nothing, and wants the user to open `url` first. The call is then made again. */
  | { kind: "consent"; url: string }
  /** The user has no good credential of this name, so the target did nothing. With one, the call is made again. */
  | { kind: "credential"; name: string }
  /** A child run: a flow, or a sub-agent. */
  | { kind: "run" }
  /** The user's own client makes the call, and reports its result. */
  | { kind: "client" };

/** `escalated`: it waits for a person to take it over. The agent speaks only in one that is `open`. */
export const SESSION_STATUSES = ["open", "escalated", "taken_over", "closed"] as const;
export type SessionStatus = (typeof SESSION_STATUSES)[number];

/** Who said something, if no model did. `platform` is the tenant's back end, and `policy` a follow-up. */
export const AUTHORS = ["person", "platform", "policy", "flow"] as const;
export type Author = (typeof AUTHORS)[number];

/** A message that a channel's vendor has approved in advance. */
export type Template = { name: string; language?: string; params: string[] };

/** The rungs for a search that found nothing good, cheapest first. The last has the model ask its user, or say so. */
export const SEARCH_RUNGS = ["refine", "rerank", "clarify"] as const;
export type SearchRung = (typeof SEARCH_RUNGS)[number];

/** The rungs of the recovery ladder: for a failed model call, cheapest first, and then for a search. */
export const RUNGS = ["retry", "fallback", "compact", ...SEARCH_RUNGS] as const;
export type Rung = (typeof RUNGS)[number];

/** `filling` and `full`: two shares of the window. `backlog`: much has left it unsummarized. Then two failures. */
export const CUT_REASONS = ["filling", "full", "backlog", "overflow", "stalled"] as const;
export type CutReason = (typeof CUT_REASONS)[number];

/** A rule blocked a message or a reply; a model called a tool that it was not offered; a call met the address guard. */
export const ALERT_KINDS = ["input", "output", "tool", "address"] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

export const TIERS = ["light", "medium", "heavy", "reasoning"] as const;
export type Tier = (typeof TIERS)[number];

export const ROUTERS = ["user", "heuristic", "classifier", "default"] as const;
export type Router = (typeof ROUTERS)[number];

export type Outcome = {
  status: CallStatus;
  result: Json;
  /** In place of `result` the model reads this, if it was over its budget, or `problem`, if it failed a check. */
  excerpt?: string;
  problem?: string;
  /** The result before its tool's `select`. It is for an undo and for admins. */
  whole?: Json;
  /** The session's variables that it sets, or with null unsets. */
  saved?: JsonObject;
};

/** An outcome as the model reads it. `handle` names it to `read_result`. A `cleared` text is kept only for a summary. */
export type Result = { callId: string; text: string; isError?: true; handle?: string; cleared?: true };

export type StepPart = TextPart | ReasoningPart | (CallPart & { callId: string });

/** One item of what the model has been shown. */
export type Entry = { runId: string } & (
  | { type: "input"; text: string }
  /** The harness speaking to the model; or with `attachment`, handing it the text of the file of that name. */
  | { type: "notice"; text: string; attachment?: string; recalled?: readonly string[] }
  | { type: "reply"; parts: readonly StepPart[]; provider: string; model: string; prefix: string }
  /** Always right after its reply, with one result for each of its calls. */
  | { type: "results"; results: readonly Result[] }
);

/** A stored file that came with a message. */
export type Attachment = { id: string; name: string };

/** One that a session's tools may open. `unread`: it gave no text, so no input rule has seen it. */
export type SessionFile = Attachment & { unread?: true };

/** Something that the user said or was told. */
export type Message = {
  role: "user" | "assistant";
  text: string;
  attachments?: Attachment[];
  template?: Template;
  from?: Author;
  runId: string;
  at: number;
};
