import type { TraceCall } from "@arreio/contract";
import { type Config, type Event, memberSpec, retrievedIn, type ToolSpec } from "@arreio/core";
import { whyAllowed, whyAsked, whyRefused } from "./reasons.ts";
import { begun, lasted } from "./timing.ts";

export type CallEvent = Extract<Event, { callId: string }>;

export function newCall(callId: string, at: number): TraceCall {
  const unjudged = { verdict: null, rule: "", why: "The gate has not come to it.", status: null };
  return {
    type: "call",
    ...begun(at),
    callId,
    tool: "",
    input: {},
    ...unjudged,
    approvals: [],
    attempts: 0,
    failures: [],
  };
}

/** What an event adds to its call's entry. The entry's time is that of its sending, and not of its approval. */
export function changeOf(call: TraceCall, event: CallEvent, config: Config | undefined): Partial<TraceCall> {
  const tool = specOf("tool" in event ? event.tool : call.tool, config);
  switch (event.type) {
    case "call.lookedUp":
      return { lookup: event.result };
    case "approval.requested": {
      const { approvalId: id, kind, summary, by, input } = event;
      const approvals = [...call.approvals, { id, kind, ...begun(event.at), summary, by, status: "pending" as const }];
      if (kind === "outcome") return { approvals };
      const verdict = { verdict: "approval", rule: "approval", why: whyAsked(tool, event) } as const;
      return { approvals, tool: event.tool, effect: tool?.effect, input, ...verdict };
    }
    case "approval.decided": {
      const { approvalId, status, by: decidedBy, as, reason, at } = event;
      const decided = (asked: TraceCall["approvals"][number]) =>
        asked.id === approvalId ? { ...asked, ms: lasted(asked, at), status, decidedBy, as, reason } : asked;
      return { approvals: call.approvals.map(decided) };
    }
    case "call.started": {
      const { effect, rule, attempt } = event;
      const sent = { tool: event.tool, effect, input: { ...event.input, ...event.bound }, attempts: attempt };
      if (attempt > 1) return sent;
      if (rule === "approval") return { ...sent, ...begun(event.at), verdict: "approval", rule };
      return { ...sent, ...begun(event.at), verdict: "allowed", rule, why: whyAllowed(rule, tool) };
    }
    case "call.failed":
      return { failures: [...call.failures, event.result] };
    case "call.finished": {
      const { status, result, problem: failedCheck, reconciled, costUsd, whole, saved } = event;
      const ended = { status, result, whole, saved, failedCheck, reconciled, costUsd, retrieved: retrievedIn(result) };
      return { ...ended, tool: event.tool, ms: lasted(call, event.at) };
    }
    case "call.refused": {
      const { status, result, rule } = event;
      const ended = { ...begun(event.at), ms: 0, tool: event.tool, effect: tool?.effect, status, result };
      const isAsked = call.verdict === "approval";
      if (isAsked && (status === "cancelled" || rule.startsWith("approval."))) return ended;
      const input = isAsked ? call.input : event.input;
      if (status === "cancelled") return { ...ended, input, why: "The run stopped before the gate came to it." };
      return { ...ended, input, verdict: "denied", rule, why: whyRefused(rule, tool, result) };
    }
    default:
      return {};
  }
}

/** A member that the config does not name has its group's rules. */
function specOf(name: string, config: Config | undefined): ToolSpec | undefined {
  const [, group] = [...(config?.groups ?? [])].find(([group]) => name.startsWith(`${group}__`)) ?? [];
  return config?.tools.get(name) ?? (group && memberSpec({ ...group, members: {} }, name));
}

/** A read that code made has one event, written when it ended. */
export function nestedCall(event: Event<"call.nested">, config: Config | undefined): TraceCall {
  const { id, callId: parentCallId, tool, rule, status, costUsd } = event;
  const spec = specOf(tool, config);
  const verdict = wasRefused(event)
    ? ({
        verdict: "denied",
        why: whyRefused(rule, spec, "Code may make only plain reads that need no approval."),
      } as const)
    : ({ verdict: "allowed", why: whyAllowed(rule, spec), attempts: 1, effect: "read" } as const);
  const input = { ...event.input, ...event.bound };
  return { ...newCall(id, event.at), ms: 0, parentCallId, tool, input, rule, status, costUsd, ...verdict };
}

export function wasRefused({ status, rule }: Event<"call.nested">): boolean {
  return status === "denied" || rule === "schema" || rule === "lookup";
}
