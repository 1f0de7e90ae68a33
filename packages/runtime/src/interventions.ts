import { childOf, type Decider, decidesAs, findRun, type Json, selected } from "@arreio/core";
import type { Batch } from "./batch.ts";
import { requestStop } from "./plan/children.ts";
import { stopRun } from "./plan/stop-run.ts";
import type { Rules } from "./rules.ts";

// What people and timers do to a session's runs from outside.

export interface Ruling {
  approvalId: string;
  /** Approved, or for an outcome, that it happened. */
  yes: boolean;
  decider: Decider;
  /** As the audit log names the decider. */
  actor: string;
  reason?: string;
  result?: Json;
}

/** The approval was decided before, withdrawn, or has expired. */
export class AlreadySettled extends Error {}

export function decide(batch: Batch, { approvalId, yes, decider, actor, reason, result }: Ruling): void {
  const request = batch.state.approvals.find((pending) => pending.approvalId === approvalId);
  if (!request || (request.expiresAt ?? Number.POSITIVE_INFINITY) <= batch.now) throw new AlreadySettled();
  const as = decidesAs(request, decider);
  if (as.length === 0) throw new Error("The decider has no right to this approval.");

  const { runId, callId, kind } = request;
  batch.add({
    type: "approval.decided",
    runId,
    approvalId,
    callId,
    status: yes ? "approved" : "rejected",
    by: actor,
    user: decider.user,
    as,
    reason,
    ...(kind === "outcome" && yes && { result: selected(request, result ?? null), whole: request.select && result }),
  });
  // Only a flow waits for an outcome to be settled.
  if (kind === "tool" || findRun(batch.state, runId)?.kind === "flow") batch.wake(runId);
}

/** A run that has no driver is ended here and now, unless a target must first be asked about a call of its. */
export async function cancel(batch: Batch, rules: Rules, actor: string): Promise<void> {
  const run = findRun(batch.state, rules.runId);
  if (!run || run.status === "ended") return;
  if (childOf(batch.state, run)) return requestStop(batch, run, "cancelled", actor);
  if (!run.stopRequested) batch.add({ type: "stop.requested", runId: run.id, reason: "cancelled", by: actor });
  if (run.status === "running") return;
  if (await stopRun(batch, rules, batch.run(run.id), { reason: "cancelled" })) batch.wake(run.id);
}

export function wakeDue(batch: Batch, now: number): void {
  for (const { id, until } of batch.state.runs) if (until !== undefined && until <= now) batch.wake(id);
}
