import type { PublicEvent } from "@arreio/contract";
import { type Event, type JournalEvent, problemOf, REQUESTER, shownText } from "@arreio/core";

/** Whoever opens a consent link connects their own account to the run's user, so a decider never gets one. */
export function withoutLinks<Wait extends { url?: string }>(waits: Wait[]): Omit<Wait, "url">[] {
  return waits.map(({ url: _link, ...wait }) => wait);
}

/** A run whose child is at work has not started to wait, as far as its client is concerned. */
export function isWaitingOutside(event: Event): boolean {
  return event.type === "run.waiting" && event.for.some(({ kind }) => kind !== "run");
}

/** What clients are told of a journal event, apart from deltas. The same for every reader, but for what is hidden. */
export function publicEvents(event: JournalEvent, seesAll: boolean, isDecider = false): PublicEvent[] {
  const { runId } = event;
  const visible = seesAll || ("show" in event && event.show);
  const started = ({ callId, tool, input }: { callId: string; tool: string; input: unknown }): PublicEvent => ({
    type: "tool.started",
    runId,
    callId,
    tool,
    ...(visible && { input }),
  });

  switch (event.type) {
    case "run.started":
      return event.again ? [] : [{ type: "run.started", runId, parentId: event.parentId, slow: event.slow && true }];
    case "flow.stepped":
      return [{ type: "flow.stepped", runId, path: event.path }];
    case "message.added":
      return [{ type: "message.added", runId, text: event.text, template: event.template, from: event.from }];
    case "delivery.failed":
      return seesAll
        ? [{ type: "delivery.failed", runId, channel: event.channel, code: event.code, reason: event.reason }]
        : [];
    case "session.escalated":
      return [{ type: event.type, runId, ...((seesAll || isDecider) && { reason: event.reason }) }];
    case "session.takenOver":
    case "session.handedBack":
      return [{ type: event.type, runId }];
    case "session.handedOff":
      return [{ type: "session.handedOff", runId, agent: event.agent }];
    case "session.closed":
      return [{ type: "session.closed", runId, reason: event.reason, from: event.from }];
    case "run.routed":
      return [{ type: "run.routed", runId, tier: event.tier, by: event.by, why: event.why }];
    case "context.compacted": {
      const { reason, tokens, window } = event;
      const action = event.summarize ? "summarize" : event.dropped > 0 ? "drop" : "clear";
      return [{ type: "context.compacted", runId, action, reason, tokens, window }];
    }
    case "recovery.attempted":
      return [{ type: "recovery.attempted", runId, rung: event.rung, cause: event.cause }];
    case "attachment.read": {
      const { id: fileId, name } = event.file;
      const outcome =
        "error" in event ? ({ status: "error", error: event.error } as const) : ({ status: "ok" } as const);
      return [
        {
          type: "attachment.read",
          runId,
          fileId,
          name,
          ...outcome,
          ...(seesAll && event.cause && { cause: event.cause }),
        },
      ];
    }
    case "context.recalled":
      return event.keys
        ? [{ type: "context.recalled", runId, count: event.keys.length, ...(seesAll && { text: event.text }) }]
        : [];
    case "answer.checked":
      return event.problem ? [{ type: "answer.rejected", runId, ...(seesAll && { failedCheck: event.problem }) }] : [];
    case "alert.raised":
      return seesAll ? [{ type: "alert.raised", runId, kind: event.kind, rule: event.rule }] : [];
    case "run.resumed":
      if (event.cause === "wait") return [{ type: "run.resumed", runId }];
      return event.cutStep ? [{ type: "text.reset", runId }] : [];
    case "step.started":
      return [{ type: "step.started", runId, step: event.step }];
    case "step.finished":
      return [
        {
          type: "step.finished",
          runId,
          text: shownText(event),
          usage: event.usage,
          ...(event.finish === "length" && { truncated: true }),
        },
      ];
    case "step.failed":
      return [{ type: "text.reset", runId }];
    case "tools.discovered":
      return [
        { type: "tools.discovered", runId, tools: event.tools, ...(seesAll && { unavailable: event.unavailable }) },
      ];
    case "call.nested": {
      const about = { runId, callId: event.id, parentCallId: event.callId, tool: event.tool };
      return [
        { type: "tool.started", ...about, ...(visible && { input: event.input }) },
        { type: "tool.finished", ...about, status: event.status },
      ];
    }
    case "call.started":
      return [
        event.attempt === 1
          ? started(event)
          : { type: "recovery.attempted", runId, rung: "retry", cause: "call", callId: event.callId },
      ];
    case "call.refused":
    case "call.finished": {
      const { callId, tool, status, problem } = event;
      // A result that failed its check may be one that the user must not see.
      const result = problem && !seesAll ? undefined : event.result;
      const finished: PublicEvent = {
        type: "tool.finished",
        runId,
        callId,
        tool,
        status,
        ...(visible && { result, failedCheck: problem }),
      };
      return event.type === "call.refused" ? [started(event), finished] : [finished];
    }
    case "run.ended": {
      const { stopReason, output, quiet } = event;
      // A flow's data is its tools' results.
      const data = quiet && !seesAll ? undefined : event.data;
      return [{ type: "run.ended", runId, stopReason, output, data, quiet, problem: problemOf(event) }];
    }
    case "run.waiting":
      if (!isWaitingOutside(event)) return event.goesOn ? [{ type: "run.resumed", runId }] : [];
      return [{ type: "run.waiting", runId, for: isDecider ? withoutLinks(event.for) : event.for }];
    case "approval.requested": {
      const { approvalId, kind, callId, tool, input, summary } = event;
      const expiresAt = event.expiresAt === undefined ? null : new Date(event.expiresAt).toISOString();
      // Someone who is asked to confirm their own call must see what they are confirming.
      const shown = (visible || event.by.includes(REQUESTER)) && { input, summary };
      return [{ type: "approval.requested", runId, approvalId, kind, callId, tool, expiresAt, ...shown }];
    }
    case "approval.decided":
      return [
        { type: "approval.decided", runId, approvalId: event.approvalId, callId: event.callId, status: event.status },
      ];
    default:
      return [];
  }
}
