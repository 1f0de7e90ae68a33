import { computeArguments, type Value } from "./config/values.ts";
import type { Event, Finding, PlannedCall } from "./events.ts";
import type { Scope } from "./expressions.ts";
import { hasRoundedNumber, isJsonObject, type JsonObject, MAX_JSON_DEPTH, nestsTooDeep } from "./json.ts";
import type { Outcome } from "./words.ts";

export const MAX_CALLS_PER_STEP = 64;
const MAX_QUOTED_CHARS = 200;

export interface Call extends PlannedCall {
  /** What its `lookup` found. It is dropped whenever the facts may have changed, and so read again. */
  lookup?: Finding;
  /** The last approval that was asked for it, and how many have been. */
  approval?: { request: Event<"approval.requested">; decision?: Event<"approval.decided">; asked: number };
  /** Its last attempt. */
  started?: Event<"call.started">;
  /** Its effect may have happened, and nobody knows yet. */
  inDoubt?: boolean;
  wait?: Event<"call.waiting">;
  /** How often it has waited for its user's consent or credential, and got it. */
  consents?: number;
  /** Why the last attempt came to nothing, and how many have. */
  failure?: Event<"call.failed">;
  failures?: number;
  unreconciled?: boolean;
  outcome?: Outcome & { rule?: string };
}

/** What an event about one call changes in it. */
export function changeCall(call: Call, event: Extract<Event, { callId: string }>): Partial<Call> {
  switch (event.type) {
    case "call.lookedUp":
      return { lookup: { ok: event.ok, result: event.result } };
    case "call.started":
      return { started: event, inDoubt: event.effect !== "read", failure: undefined };
    case "call.waiting":
      return { wait: event, inDoubt: call.inDoubt && !event.refused };
    case "call.consented":
      return { wait: undefined, consents: (call.consents ?? 0) + 1 };
    case "call.nested":
      return {};
    case "call.failed":
      return { failure: event, failures: (call.failures ?? 0) + 1, inDoubt: event.inDoubt, wait: undefined };
    case "call.unreconciled":
      return { unreconciled: true };
    case "call.finished":
    case "call.refused": {
      const rule = event.type === "call.refused" ? event.rule : undefined;
      return {
        outcome: { status: event.status, result: event.result, problem: event.problem, rule },
        inDoubt: false,
        wait: undefined,
      };
    }
    case "approval.requested":
      return { approval: { request: event, asked: (call.approval?.asked ?? 0) + 1 } };
    case "approval.decided":
      return call.approval?.request.approvalId === event.approvalId
        ? { approval: { ...call.approval, decision: event } }
        : {};
  }
}

/** The approval that a call is waiting for, if any. */
export function pendingApproval({ approval, outcome }: Call): Event<"approval.requested"> | undefined {
  return approval?.decision || outcome ? undefined : approval?.request;
}

/** The calls that a step asked for. */
export function callsOf({ parts, finish }: Event<"step.finished">): Call[] {
  if (finish === "refusal") return [];
  return parts
    .filter((part) => part.type === "call")
    .map((part, index) => {
      const call = { id: part.callId, tool: part.name, input: {} };
      // Cut-off arguments can be empty, which would pass for a call that has none.
      if (finish === "length" && part === parts.at(-1)) {
        return { ...call, malformed: "The reply reached its length limit before this call was complete." };
      }
      if (index >= MAX_CALLS_PER_STEP) {
        return { ...call, malformed: `One reply may make at most ${MAX_CALLS_PER_STEP} calls.` };
      }
      return { ...call, ...parseArguments(part.arguments) };
    });
}

/** The arguments of a call that the config asks for. */
export function plannedArguments(input: Record<string, Value>, scope: Scope): Pick<Call, "input" | "malformed"> {
  try {
    return { input: computeArguments(input, scope) };
  } catch (error) {
    return { input: {}, malformed: `The arguments could not be worked out: ${(error as Error).message}` };
  }
}

export function parseArguments(text: string): { input: JsonObject } | { malformed: string } {
  if (text.trim() === "") return { input: {} };
  const received = `Received: ${text.slice(0, MAX_QUOTED_CHARS)}`;
  try {
    const input: unknown = JSON.parse(text);
    if (!isJsonObject(input)) return { malformed: `The arguments must be a JSON object. ${received}` };
    if (nestsTooDeep(input)) return { malformed: `The arguments nest deeper than ${MAX_JSON_DEPTH} levels.` };
    if (hasRoundedNumber(input))
      return { malformed: `A number is too large to pass exactly; send it as a string. ${received}` };
    return { input };
  } catch {
    return { malformed: `The arguments are not valid JSON. ${received}` };
  }
}
