import type { Call } from "../calls.ts";
import type { Event } from "../events.ts";
import { mapStrings } from "../json.ts";
import type { Run, RunEvent } from "../run.ts";
import type { Entry, StepPart } from "../words.ts";
import { recordUnanswered } from "./asides.ts";
import { attachmentEntry, inputText } from "./attachments.ts";
import { recordBriefing } from "./briefing.ts";
import { applyCut } from "./cut.ts";
import { givenNotice } from "./given.ts";
import { append, beforeStep, catchUp, clip, close, type History, quote, tellLate } from "./history.ts";
import { withLoaded } from "./offers.ts";
import { outcomeText, pendingResult, resultOf } from "./results.ts";
import { applySummary } from "./summary.ts";

/** Of a result that a person typed in. */
const MAX_RULED_RESULT_CHARS = 8_000;

/** The history after the event at `seq`, which took a run from `before` to `after`. */
export function record(history: History, event: RunEvent, seq: number, before: Run, after: Run): History {
  const { runId } = event;
  if (after.kind === "undo") return recordUndo(history, event, after);
  switch (event.type) {
    case "run.started":
      return recordStart({ ...history, guidance: after.guidance }, event, after);
    case "attachment.read":
      return { ...history, late: [...history.late, attachmentEntry(event, seq, after)] };
    case "context.recalled":
      return recordRecall(event.replaces ? withoutRecalled(history) : history, event);
    case "step.started":
      return beforeStep(history, before, event.reminder);
    case "step.finished":
      return before.openStep ? recordReply(history, before.openStep, event, after.calls) : history;
    case "call.finished":
    case "call.refused":
      return after.calls[0]?.onStart ? recordBriefing(history, event, after) : recordResult(history, event, seq, after);
    case "answer.checked":
      if (!event.problem) return history;
      return append(history, { type: "notice", runId, text: `That answer was not accepted. ${event.problem}` });
    case "context.compacted":
      return applyCut(history, event);
    case "context.summarized":
      // A call that a person cut short says nothing of its model, and the next run makes it again.
      return "error" in event && before.stopRequested === "cancelled" ? history : applySummary(history, event);
    case "tools.loaded":
      return withLoaded(history, event.tools);
    case "run.ended":
      return recordEnd(history, event, after);
    default:
      return history;
  }
}

export function recordDecision(
  history: History,
  request: Event<"approval.requested">,
  decision: Event<"approval.decided">,
): History {
  const verdict =
    decision.status === "approved"
      ? `it did happen. Result: ${clip(outcomeText({ status: "ok", result: decision.result ?? null }), MAX_RULED_RESULT_CHARS)}`
      : "it did not happen.";
  return tellLate(history, request.runId, `A person checked the earlier call to ${request.tool}: ${verdict}`);
}

function recordStart(history: History, { runId, again, situation }: Event<"run.started">, run: Run): History {
  const texts = [situation, again ? undefined : givenNotice(run)];
  const notices = texts.flatMap((text): Entry[] => (text ? [{ type: "notice", runId, text }] : []));
  if (again) return { ...history, late: [...history.late, ...notices] };
  return append(catchUp(history), ...notices, { type: "input", runId, text: inputText(run) });
}

function recordRecall(history: History, { runId, text, keys }: Event<"context.recalled">): History {
  return text ? { ...history, late: [...history.late, { type: "notice", runId, text, recalled: keys }] } : history;
}

function withoutRecalled(history: History): History {
  const isKept = (entry: Entry) => !(entry.type === "notice" && entry.recalled);
  const { entries, late, rewrites } = history;
  return { ...history, entries: entries.filter(isKept), late: late.filter(isKept), rewrites: rewrites + 1 };
}

function recordReply(
  history: History,
  { runId, provider, model, prefix, tokens }: Event<"step.started">,
  { finish, usage, ...step }: Event<"step.finished">,
  calls: readonly Call[],
): History {
  const parts = replayable(step.parts, calls);
  if (parts.every((part) => part.type === "reasoning")) return history;
  return {
    ...append(history, { type: "reply", runId, parts, provider, model, prefix }),
    open: calls.length > 0 ? { runId, results: calls.map(({ id }) => pendingResult(id)) } : undefined,
    withdrawals: finish === "refusal" ? history.withdrawals : 0,
    measured: { estimated: tokens, counted: usage.inputTokens },
  };
}

function recordResult(
  history: History,
  event: Event<"call.finished" | "call.refused">,
  seq: number,
  run: Run,
): History {
  const result = resultOf(event, seq, run);
  if (history.open?.runId !== run.id) {
    const input = clip(JSON.stringify(run.calls.find(({ id }) => id === event.callId)?.input ?? {}));
    return tellLate(
      history,
      run.id,
      `The pending call to ${event.tool} with ${input} has ended. Its result: ${result.text}`,
    );
  }
  const results = history.open.results.map((other) => (other.callId === event.callId ? result : other));
  const updated = { ...history, open: { runId: run.id, results } };
  return run.calls.every((call) => call.outcome) ? close(updated) : updated;
}

function recordEnd(before: History, event: Event<"run.ended">, run: Run): History {
  // No cut takes a loaded tool out, so one that a request fails on would fail every later request too.
  const unloads = event.stopReason === "prompt_too_long" || event.code === "model_rejected";
  const history = unloads ? { ...before, loaded: [] } : before;
  if (event.withdrawn) return withdraw(history, run, event);
  if (event.stopReason === "escalated" && !run.start) return recordUnanswered(history, run);
  if (event.stopReason !== "cancelled" || !run.start) return history;
  return tellLate(history, run.id, `This request was cancelled; do not go on with it unasked: ${quote(run.input)}`);
}

function recordUndo(history: History, event: RunEvent, { undo, calls }: Run): History {
  if (event.type !== "call.finished" || event.status !== "ok") return history;
  const undoes = calls.find(({ id }) => id === event.callId)?.undoes;
  const effect = undo?.effects.find(({ callId }) => callId === undoes);
  const result = clip(JSON.stringify(effect?.result ?? null));
  return tellLate(history, event.runId, `The earlier call to ${effect?.tool} that gave ${result} has been undone.`);
}

/** A reply without what a provider would refuse on seeing it again: blank text, and arguments that don't parse. */
function replayable(parts: readonly StepPart[], calls: readonly Call[]): StepPart[] {
  return parts.flatMap((part): StepPart[] => {
    if (part.type === "reasoning") return [part];
    if (part.type === "text") return part.text.trim() === "" ? [] : [part];
    const call = calls.find(({ id }) => id === part.callId);
    if (!call) return [];
    const clean = JSON.stringify(mapStrings(call.input, (text) => text.toWellFormed()));
    const usable = !call.malformed && part.arguments.trim() !== "" && clean === JSON.stringify(call.input);
    return [usable ? part : { ...part, arguments: clean }];
  });
}

/**
 * Takes a run's content out, but not the fact that it acted: the model must not do those things again. If the next
 * run is refused too, the fault may lie in the turn before, which then goes as well; and after that, everything.
 * A request that was too long, or whose answer a rule of ours blocked, casts no such doubt on the rest.
 */
function withdraw(history: History, run: Run, { stopReason, code }: Event<"run.ended">): History {
  const isOthers = ({ runId }: { runId: string }) => runId !== run.id;
  const strikes = stopReason === "prompt_too_long" || code === "output_blocked" ? 0 : history.withdrawals + 1;
  const entries = history.entries.filter(isOthers);
  const lastTurn = entries.findLastIndex(({ type }) => type === "input");
  const rest: History = {
    ...history,
    entries: strikes === 2 ? entries.slice(0, Math.max(0, lastTurn)) : entries,
    backlog: history.backlog.filter(isOthers),
    late: history.late.filter(isOthers),
    ...(strikes > 2 && { entries: [], backlog: [], summary: undefined }),
    withdrawals: Math.max(strikes, history.withdrawals),
    rewrites: history.rewrites + 1,
  };
  const effects = run.made.flatMap(({ tool, status, acted }) => (acted ? `${tool} (${status})` : []));
  const acted = effects.length > 0 ? ` These calls had been made for it: ${effects.join(", ")}.` : "";
  return tellLate(rest, run.id, `A request here could not be processed and was removed.${acted}`);
}
