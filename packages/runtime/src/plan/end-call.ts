import {
  askOutcome,
  type Call,
  type Draft,
  gateRead,
  type Outcome,
  type Run,
  review,
  type Scope,
  scopeOf,
  sifted,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { topicOf } from "../topics.ts";

/** Gives a call its outcome. `rule` is why, if it never started. */
export function endCall(rules: Rules | undefined, run: Run, call: Call, outcome: Outcome, rule = ""): Draft {
  const show = (call.started ?? rules?.pinned.tools.get(call.tool))?.show || undefined;
  const about = { runId: run.id, callId: call.id, tool: call.tool, show };
  if (!call.started) {
    // Asking for a tool that it was not offered must not let a model unset what that tool saved.
    const tool = rule === "offered" ? undefined : rules?.pinned.tools.get(call.tool);
    return { type: "call.refused", ...about, ...sifted(tool, outcome, {}), input: call.input, rule };
  }
  const reviewed = rules ? review(rules.pinned, run, call, outcome, aftermathScope(rules, run, call)) : outcome;
  return { type: "call.finished", ...about, ...reviewed };
}

/** What the expressions of a `reconcile` or a `check` may read. */
export function aftermathScope({ present }: Rules, run: Run, { id, started, vars = run.vars }: Call): Scope {
  return { ...scopeOf(present, { ...run, vars }), input: { ...started?.input, ...started?.bound }, call: { id } };
}

/**
 * Settles an effect that may have happened and will not be sent again: by its callback if that has come, else by
 * asking the target, and else by asking a person.
 */
export async function settleLost(
  batch: Batch,
  rules: Rules | undefined,
  run: Run,
  call: Call,
): Promise<Action | undefined> {
  const tool = rules?.pinned.tools.get(call.tool);
  const { result: last = "The call was interrupted." } = call.failure ?? {};
  // From here on its callback is kept and not delivered, so that only one thing can give the call its outcome.
  if (call.wait) batch.add({ type: "call.failed", runId: run.id, callId: call.id, result: last, inDoubt: true });
  if (tool?.callback) {
    const ledger = await batch.ledger();
    const outcome = await ledger.takeSignal(topicOf({ kind: "callback" }, call.id), run.user);
    if (outcome) return void batch.add(endCall(rules, run, call, outcome));
  }
  if (rules && tool?.reconcile && !call.unreconciled) {
    const read = gateRead(rules.pinned, rules.present, tool.reconcile, aftermathScope(rules, run, call));
    if (!("type" in read)) return { type: "reconcile", run, rules, call, read };
  }

  const cause = typeof last === "string" ? last : `The last answer was ${JSON.stringify(last)}.`;
  const result = `${cause} It may or may not have happened, and a person will check. Do not repeat it; tell the user so.`;
  batch.add(
    endCall(rules, run, call, { status: "unknown", result }),
    askOutcome(run, call, tool, batch.newId(), `Did this call to ${call.tool} happen? ${cause}`),
  );
  return undefined;
}
