import { type Draft, failedCheck, holds, type Sendable, selected, sifted, type Tool, withinBudget } from "@arreio/core";
import { forbiddenAddress } from "../alerts.ts";
import type { ActionOf } from "../moves.ts";
import { aftermathScope } from "../plan/end-call.ts";
import { backoffMs, sleep } from "../ports/clock.ts";
import type { Ports } from "../ports/ports.ts";
import type { ToolOutcome } from "../tool.ts";
import { failure, recordWait } from "./run-call.ts";
import { send, sendUnlessBroken } from "./send.ts";

/** These are waited out in place, since a run that is stopping cannot go to sleep. */
const MAX_RECONCILE_READS = 3;
const FIRST_RECONCILE_RETRY_MS = 500;
const MAX_RECONCILE_RETRY_MS = 2_000;

/** Reads the facts that a call's conditions need. If their source is down, the call is tried again later. */
export async function lookUp(
  ports: Ports,
  { run, rules, call, read }: ActionOf<"lookUp">,
  signal: AbortSignal,
): Promise<Draft[]> {
  const { runId } = rules;
  const sender = { run, rules, serves: call.id };
  const sent = await sendUnlessBroken(ports, sender, ports.clock.newId(), read, signal);
  if (signal.aborted) return [];
  if (sent.type === "wait" && sent.for.kind === "credential") return recordWait(ports, rules, call, sent);
  const outcome = settled(read, sent);
  if (outcome.type === "ok" || (outcome.type === "error" && !outcome.retry)) {
    return [
      { type: "call.lookedUp", runId, callId: call.id, ok: outcome.type === "ok", result: outcome.result },
      ...forbiddenAddress(rules, read.tool.name, outcome),
    ];
  }
  const { attempts } = rules.pinned.tools.get(call.tool) as Tool;
  const result = `The facts for this call could not be read from ${read.tool.name}.`;
  return [{ ...failure(ports, runId, call, outcome, false, attempts), result }];
}

/** Asks the target whether a lost call happened. Only a clear answer settles it. */
export async function reconcile(
  ports: Ports,
  { run, rules, call, read }: ActionOf<"reconcile">,
  signal: AbortSignal,
): Promise<Draft[]> {
  const tool = rules.pinned.tools.get(call.tool) as Tool;
  const { after, happened, absent } = tool.reconcile as NonNullable<Tool["reconcile"]>;
  // The target may still be working on the request.
  await sleep(ports.clock, after, signal);
  const sender = { run, rules, serves: call.id };
  const ask = async () => settled(read, await send(ports, sender, ports.clock.newId(), read, signal));
  let outcome = await ask();
  for (let reads = 1; reads < MAX_RECONCILE_READS && isPassing(outcome); reads++) {
    await sleep(ports.clock, backoffMs(ports.clock, reads, FIRST_RECONCILE_RETRY_MS, MAX_RECONCILE_RETRY_MS), signal);
    outcome = await ask();
  }

  const about = { runId: rules.runId, callId: call.id };
  const finished = {
    type: "call.finished",
    ...about,
    tool: call.tool,
    show: call.started?.show,
    reconciled: true,
  } as const;
  if (outcome.type === "lost") return [{ type: "call.unreconciled", ...about, result: outcome.cause }];
  if (outcome.type === "error" && !outcome.missing)
    return [
      { type: "call.unreconciled", ...about, result: outcome.result },
      ...forbiddenAddress(rules, read.tool.name, outcome),
    ];

  const { result } = outcome;
  const scope = { ...aftermathScope(rules, run, call), result };
  if (absent !== undefined && holds(absent, scope)) {
    // A target that works in the background may simply not have finished.
    if (tool.callback) return [{ type: "call.unreconciled", ...about, result }];
    return [
      { ...finished, status: "error", result: "The call was interrupted, and its target says that it did not happen." },
    ];
  }
  if (outcome.type === "ok" && holds(happened, scope)) {
    // What the read hides stays hidden when its result stands for the call's.
    const own = sifted(tool, { status: "ok", result }, scope);
    const seen = read.tool.select ? { ...own, result: selected(read.tool, own.result), whole: result } : own;
    return [{ ...finished, ...withinBudget(rules.pinned, run, call, seen) }];
  }
  return [{ type: "call.unreconciled", ...about, result }];
}

function isPassing(outcome: ToolOutcome): boolean {
  return outcome.type === "lost" || (outcome.type === "error" && outcome.retry !== undefined);
}

/** The config allows no related read that waits. A result that fails the read's own check is no ground for a verdict. */
function settled({ tool, scope }: Sendable, outcome: ToolOutcome): Exclude<ToolOutcome, { type: "wait" }> {
  if (outcome.type === "wait") return { type: "error", result: "The read did not answer at once." };
  const problem = outcome.type === "ok" && failedCheck(tool, outcome.result, scope);
  return problem ? { type: "error", result: `The result failed a check: ${problem}` } : outcome;
}
