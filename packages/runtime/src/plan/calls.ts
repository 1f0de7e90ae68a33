import {
  ALREADY_UNDONE,
  type Allowed,
  ASK_USER,
  BUILT_IN,
  type Call,
  canonicalJson,
  type Draft,
  gate,
  isHarnessTool,
  isImmediateRead,
  isUntrusted,
  type Refused,
  type Run,
  type Tool,
  undoneKey,
  type Verdict,
} from "@arreio/core";
import { forbiddenCall } from "../alerts.ts";
import type { Batch } from "../batch.ts";
import type { Action, Passed } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { endCall, settleLost } from "./end-call.ts";
import { carryOutCall } from "./harness-calls.ts";
import { stopRun } from "./stop-run.ts";
import { endWaits, holdUntil, waitsOf } from "./waits.ts";

const ALREADY_DONE: Refused = {
  type: "refused",
  rule: "once",
  status: "denied",
  message: "This was already done, or is being done now, and may be done only once. Do not repeat it.",
};

/**
 * Moves a step's calls on, in the model's order. Each is judged when its turn comes, by the rules and facts of that
 * moment. Only asking for approvals runs ahead, so that people can answer them all at once.
 */
export async function planCalls(
  batch: Batch,
  rules: Rules,
  run: Run,
  calls: readonly [Call, ...Call[]],
): Promise<Action | undefined> {
  if (await endWaits(batch, rules, run, calls)) return undefined;
  const [call, ...later] = calls;

  if (waitsOf(call, batch.now).length > 0) {
    const lookUp = await askAhead(batch, rules, run, later);
    const waits = batch.run(run.id).calls.flatMap((other) => waitsOf(other, batch.now));
    return lookUp ?? holdUntil(batch, rules, run, waits);
  }

  if (call.tool === ASK_USER && run.kind === "agent" && batch.state.session.status !== "open")
    return stopRun(batch, rules, run, { reason: "escalated" });

  const reads = plainReads(rules, run, calls);
  if (reads) {
    batch.add(...reads.started);
    return reads.action;
  }
  if (!mayTry(rules, call)) return giveUp(batch, rules, run, call);

  const verdict = await judge(batch, rules, run, call);
  if (verdict.type === "lookup") return { type: "lookUp", run, rules, call, read: verdict.read };
  if (verdict.type === "allowed") return start(batch, rules, run, call, verdict);
  if (call.inDoubt) return giveUp(batch, rules, run, call);
  if (verdict.type === "approval") return void batch.add(approvalRequest(batch, rules, run, call, verdict));
  batch.add(endCall(rules, run, call, { status: verdict.status, result: verdict.message }, verdict.rule));
  // An invented name is a slip. The name of a real tool that the model was never shown came from somewhere.
  if (verdict.rule === "offered" && rules.pinned.tools.has(call.tool))
    batch.add(...forbiddenCall(rules, "tool", call.tool));
  return undefined;
}

/** A call of any other tool may act, wait or end the run, and must do so before a later call starts. */
export function isPlainRead(tool: Tool): boolean {
  return isImmediateRead(tool) && tool.type !== BUILT_IN;
}

/** The leading calls that are simple reads. They need nothing from the ledger and no intent, and run side by side. */
export function plainReads(
  rules: Rules,
  run: Run,
  calls: readonly Call[],
): { started: Draft[]; action: Action } | undefined {
  const started: Draft[] = [];
  const passed: Passed[] = [];
  for (const call of calls.slice(0, rules.pinned.agents.get(run.agent)?.reads.parallel)) {
    const tool = rules.pinned.tools.get(call.tool);
    const fresh = !call.started && !call.failure && !call.approval && !call.wait;
    if (!fresh || !tool || !isPlainRead(tool)) break;
    const verdict = gate(rules.pinned, rules.present, run, call);
    if (verdict.type !== "allowed") break;
    started.push(startEvent(rules, run, call, verdict));
    passed.push({ call, sendable: verdict });
    // The next call may be bound to what this one saves.
    if (tool.save) break;
  }
  return passed.length > 0 ? { started, action: { type: "runCalls", run, rules, calls: passed } } : undefined;
}

/** Whether a call may be tried now, for the first time or again. An effect in doubt may, only if it is idempotent. */
function mayTry({ pinned }: Rules, call: Call): boolean {
  const { tool: name, started, inDoubt, failure, failures = 0, consents = 0 } = call;
  const tool = pinned.tools.get(name);
  if (failure && failure.retryAt === undefined) return false;
  if (inDoubt && !tool?.idempotent) return false;
  // A crash uses an attempt up, but a call always gets a second one after it.
  return !tool || (failures < tool.attempts && (started?.attempt ?? 0) - consents <= tool.attempts);
}

async function giveUp(batch: Batch, rules: Rules, run: Run, call: Call): Promise<Action | undefined> {
  if (call.inDoubt) return settleLost(batch, rules, run, call);
  const result = call.failure?.result ?? "The call was interrupted, again and again.";
  batch.add(endCall(rules, run, call, { status: "error", result }, "lookup"));
  return undefined;
}

/** The gate's verdict, given what the tenant's other sessions have done. */
async function judge(batch: Batch, { pinned, present }: Rules, run: Run, call: Call): Promise<Verdict> {
  if (call.undoes && (await (await batch.ledger()).heldByOthers([undoneKey(call.undoes)], call.id))) {
    return { type: "refused", rule: ALREADY_UNDONE, status: "denied", message: "This has been undone already." };
  }
  // A repeat of a call in doubt sends nothing new, so other doubts don't hold it up.
  const asks = (pinned.tools.get(call.tool)?.effect ?? "read") !== "read" && !call.inDoubt;
  const inDoubt =
    asks &&
    (batch.state.approvals.some(({ kind, tool }) => kind === "outcome" && tool === call.tool) ||
      (await (await batch.ledger()).inDoubt(run.user, call.tool)));

  // What a call sends was settled by its first attempt, so text that has come since cannot have shaped it.
  const untrusted = batch.state.history.untrusted && (!call.started || call.started.rule === "approval");
  const verdict = gate(pinned, present, run, call, { inDoubt, untrusted });
  // Nobody is asked to approve what could not be done anyway.
  const pointless =
    verdict.type === "approval" &&
    verdict.once.length > 0 &&
    (await (await batch.ledger()).heldByOthers(verdict.once, call.id));
  return pointless ? ALREADY_DONE : verdict;
}

async function start(batch: Batch, rules: Rules, run: Run, call: Call, verdict: Allowed): Promise<Action | undefined> {
  // Under the same idempotency key, a repeat must be the same request.
  if (call.inDoubt && canonicalJson(verdict.bound) !== canonicalJson(call.started?.bound ?? {})) {
    return giveUp(batch, rules, run, call);
  }
  if (verdict.once.length > 0 && !(await (await batch.ledger()).hold(verdict.once, call.id))) {
    if (call.inDoubt) return giveUp(batch, rules, run, call);
    const { status, message, rule } = ALREADY_DONE;
    batch.add(endCall(rules, run, call, { status, result: message }, rule));
    return undefined;
  }
  batch.add(startEvent(rules, run, call, verdict));
  if (isHarnessTool(verdict.tool)) return void carryOutCall(batch, rules, run, call.id, verdict);
  return { type: "runCalls", run, rules, calls: [{ call, sendable: verdict }] };
}

/** Asks for the approvals that later calls will need. Returns a lookup, if one of them needs that first. */
async function askAhead(batch: Batch, rules: Rules, run: Run, later: Call[]): Promise<Action | undefined> {
  for (const call of later) {
    // What it would send is not known until the calls before it have saved their part.
    const before = run.calls.slice(0, run.calls.indexOf(call));
    if (before.some(({ tool, outcome }) => !outcome && rules.pinned.tools.get(tool)?.save)) break;
    if (call.approval || call.failure || call.wait || !rules.pinned.tools.get(call.tool)?.approval) continue;
    const verdict = await judge(batch, rules, run, call);
    if (verdict.type === "lookup") return { type: "lookUp", run, rules, call, read: verdict.read };
    if (verdict.type === "approval") batch.add(approvalRequest(batch, rules, run, call, verdict));
  }
  return undefined;
}

function startEvent({ pinned, present }: Rules, run: Run, call: Call, verdict: Allowed): Draft {
  const { tool, input, bound, rule, once, businessKey } = verdict;
  // The result of a `reconcile` may come to stand for the call's own.
  const sources = [tool.name, ...(tool.reconcile ? [tool.reconcile.tool] : [])];
  return {
    type: "call.started",
    runId: run.id,
    callId: call.id,
    tool: tool.name,
    show: tool.show || undefined,
    input,
    bound: Object.keys(bound).length > 0 ? bound : undefined,
    effect: tool.effect,
    rule,
    attempt: (call.started?.attempt ?? 0) + 1,
    once: once.length > 0 ? once : undefined,
    businessKey,
    ...(tool.undo && run.kind !== "undo" && { undoable: true, vars: run.vars }),
    untrusted: sources.some((name) => isUntrusted(name, pinned, present.config)) || undefined,
  };
}

function approvalRequest(
  batch: Batch,
  rules: Rules,
  run: Run,
  call: Call,
  verdict: Extract<Verdict, { type: "approval" }>,
): Draft {
  const { by, input, summary, timeoutMs, afterUnknown, afterUntrusted } = verdict.ask;
  return {
    type: "approval.requested",
    runId: run.id,
    approvalId: batch.newId(),
    kind: "tool",
    callId: call.id,
    tool: call.tool,
    show: rules.pinned.tools.get(call.tool)?.show || undefined,
    user: run.user,
    input,
    summary,
    by,
    lookup: call.lookup?.result,
    afterUnknown: afterUnknown || undefined,
    afterUntrusted: afterUntrusted || undefined,
    expiresAt: batch.now + timeoutMs,
  };
}
