import {
  ancestorsOf,
  childOf,
  type Draft,
  isJsonObject,
  type Outcome,
  type Run,
  rootOf,
  type StopReason,
  undoables,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Rules } from "../rules.ts";
import { endCall } from "./end-call.ts";

type Ended = Draft<"run.ended">;

/** Tells a run and those below it to stop, and wakes the lowest, whose end wakes the next. An undo is left to finish. */
export function requestStop(batch: Batch, run: Run, reason: StopReason, by?: string): void {
  if (!run.stopRequested) batch.add({ type: "stop.requested", runId: run.id, reason, by });
  const child = childOf(batch.state, run);
  if (child && child.kind !== "undo") requestStop(batch, child, reason, by);
  else batch.wake(run.id);
}

/** Adds what a child has spent to its parent. Unless the child is about to be undone, its effects go there too. */
export function chargeParent(batch: Batch, child: Run, isUndone: boolean): void {
  const [parent] = ancestorsOf(batch.state, child);
  if (!parent) return;
  const { id: childId, usage, costUsd, spentMs: timeMs } = child;
  const effects = isUndone ? [] : undoables(child.effects);
  const spent = { usage, costUsd, timeMs };
  batch.add({
    type: "child.ended",
    runId: parent.id,
    childId,
    spent,
    effects: effects.length > 0 ? effects : undefined,
  });
}

/** Ends the call that waits for a child, and wakes its run. */
export function report(batch: Batch, rules: Rules | undefined, child: Run, ended: Ended): void {
  const [parent] = ancestorsOf(batch.state, child);
  const call = parent?.calls.find(({ id, outcome }) => id === child.parent?.callId && !outcome);
  if (!parent || !call) return;
  batch.add(endCall(rules, parent, call, outcomeOf(child, ended)));

  const words = child.kind === "flow" && ["completed", "escalated"].includes(ended.stopReason) ? ended.output : "";
  const isLast = parent.calls.every((other) => other === call || other.outcome);
  const isHandedOff = (batch.state.session.agent ?? parent.agent) !== parent.agent;
  const isAnswer = words !== "" && parent.kind === "agent" && !parent.parent && isLast && !isHandedOff;
  if (!isAnswer) sayForFlow(batch, child, words);
  if (isAnswer || ended.stopReason === "escalated") {
    const output = isAnswer ? words : undefined;
    batch.add({ type: "stop.requested", runId: parent.id, reason: ended.stopReason, output });
  }
  batch.wake(parent.id);
}

export function sayForFlow(batch: Batch, flow: Run, text: string): void {
  if (text.trim() === "" || batch.state.session.status !== "open") return;
  const { agent, user } = flow;
  batch.add({ type: "message.added", runId: rootOf(batch.state, flow).id, agent, user, text, from: "flow" });
}

/** What went wrong, for the parent's model. A flow's error is of its own making, and an agent's is for admins. */
export function failureOf({ kind }: Run, { stopReason, output, error }: Ended): string {
  if (kind === "flow") return `The flow stopped (${stopReason}). ${error ?? ""}`.trim();
  return `The agent stopped (${stopReason}). ${output}`.trim();
}

function outcomeOf(child: Run, ended: Ended): Outcome {
  const { stopReason, output, data } = ended;
  if (child.undo) return { status: "error", result: `${child.undo.cause} ${output}` };
  if (stopReason !== "completed" && stopReason !== "escalated")
    return { status: stopReason === "cancelled" ? "cancelled" : "error", result: failureOf(child, ended) };
  const isFlow = child.kind === "flow" && data !== undefined && isJsonObject(data);
  return { status: "ok", result: isFlow && output ? { ...data, told: output } : (data ?? output) };
}
