import {
  ancestorsOf,
  askOutcome,
  childOf,
  type Draft,
  endRun,
  failedUndo,
  outcomeText,
  pendingApproval,
  type Run,
  type Stop,
  sifted,
  undoesItself,
  undoInput,
  undoIsUnsettled,
  withDoubt,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { chargeParent, failureOf, report, requestStop } from "./children.ts";
import { settleLost } from "./end-call.ts";
import { afterTurn, arm } from "./policy.ts";
import { moveSteered } from "./waits.ts";

/**
 * Ends a run, leaving nothing of it unsettled. Returns an action if a target must first be asked about a lost call. A
 * run that has a child is left waiting for that to end first.
 */
export async function stopRun(
  batch: Batch,
  rules: Rules | undefined,
  stopping: Run,
  wanted: Stop,
): Promise<Action | undefined> {
  const { id, calls } = stopping;
  const child = childOf(batch.state, stopping);
  if (child && child.kind !== "undo") {
    requestStop(batch, stopping, wanted.reason);
    return void batch.add({ type: "run.waiting", runId: id, for: [{ kind: "run", id: child.parent?.callId ?? id }] });
  }
  for (const { approvalId, callId } of calls.flatMap((call) => pendingApproval(call) ?? [])) {
    batch.add({ type: "approval.decided", runId: id, approvalId, callId, status: "withdrawn" });
  }
  for (const call of calls.filter(({ inDoubt }) => inDoubt)) {
    const reconcile = await settleLost(batch, rules, batch.run(id), call);
    if (reconcile) return reconcile;
  }

  const run = batch.run(id);
  const stop = withDoubt(run, wanted);
  if (run.kind === "undo" && stop.reason !== "cancelled") batch.add(...askAboutUndo(batch, rules, run));
  // An undo's report is in English and names tools, so no channel passes it on to a customer.
  const isSilenced = batch.state.session.status !== "open" || (run.kind === "undo" && batch.channel !== undefined);
  const ending = endRun(run, stop, rules?.pinned.agents.get(run.agent)?.notices, isSilenced);
  const ended = ending.at(-1) as Draft<"run.ended">;
  batch.add(...ending.map((draft) => unsetting(rules, run, draft)));

  const spent = batch.run(id);
  const undo =
    undoesItself(run, stop) && undoInput(run, batch.newId(), "onFailure", run.parent && failureOf(run, ended));
  chargeParent(batch, spent, Boolean(undo));
  // The call that waited for a child then waits for its undo, and so learns what stands.
  if (undo) batch.add({ ...undo, parent: run.parent, traceparent: run.traceparent });
  else if (run.parent) report(batch, rules, run, ended);
  moveSteered(batch, run);

  const [parent] = ancestorsOf(batch.state, run);
  // The flows above must not undo around the doubt either.
  if (stop.stands && parent?.kind === "flow") return stopRun(batch, rules, parent, stop);
  if (!run.parent) afterTurn(batch, rules, run, stop.reason);
  // An undo that has outlasted its turn was all that kept the policy waiting.
  else if (!parent && rules) arm(batch, rules);
  return undefined;
}

/** A call that was cut short has not found what it was to save. An `onStart` read will be made again. */
function unsetting(rules: Rules | undefined, { calls, tools }: Run, draft: Draft): Draft {
  if (draft.type !== "call.finished" && draft.type !== "call.refused") return draft;
  if (calls[0]?.onStart || !tools.includes(draft.tool)) return draft;
  return { ...draft, saved: sifted(rules?.pinned.tools.get(draft.tool), draft, {}).saved };
}

/** A failed undo goes to a person, unless one has been asked about it or has said no, or another undo has it in hand. */
function askAboutUndo(batch: Batch, rules: Rules | undefined, run: Run): Draft[] {
  const call = failedUndo(run) ?? run.calls.find(({ outcome }) => !outcome);
  if (!call || call.outcome?.rule === "approval.rejected" || undoIsUnsettled(batch.state, call)) return [];
  const effect = run.undo?.effects.find(({ callId }) => callId === call.undoes);
  const why = call.outcome ? outcomeText(call.outcome) : "The undo ran out of time or kept crashing.";
  const question = `A call to ${effect?.tool} could not be undone by ${call.tool}. Has it been undone another way? ${why}`;
  return [askOutcome(run, call, rules?.pinned.tools.get(call.tool), batch.newId(), question)];
}
