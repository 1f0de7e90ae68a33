import { type Call, type Draft, MAX_RECOVERIES, type Outcome, review, screen } from "@arreio/core";
import { forbiddenAddress } from "../alerts.ts";
import type { ActionOf, Passed } from "../moves.ts";
import type { Ports } from "../ports/ports.ts";
import { retryAt } from "../retries.ts";
import { outputRules, type Rules } from "../rules.ts";
import type { ToolOutcome } from "../tool.ts";
import { NestedReads, type Recorder } from "./nested-reads.ts";
import { sendUnlessBroken } from "./send.ts";

/** How often one call may wait for each. A second consent may be for more rights, and a credential expires anew. */
const MAX_ACCESS_WAITS = { consent: 2, credential: 5 };
const STILL_REFUSED = {
  consent: "The server still asks for consent, though the user has given it.",
  credential: "The user was asked for a fresh credential again and again, and none was accepted.",
};

export type Failure = Extract<ToolOutcome, { type: "error" | "lost" }>;

/** Makes one attempt at a call, unless it was made `early`, and says what came of it. `fired`: the rungs of the calls beside it. */
export async function runCall(
  ports: Ports,
  action: ActionOf<"runCalls">,
  passed: Passed,
  stopping: AbortSignal,
  fired: Set<string>,
  record: Recorder,
  early?: Promise<ToolOutcome>,
): Promise<Draft[]> {
  const { call, sendable } = passed;
  const nested = sendable.tool.effect === "read" ? undefined : new NestedReads(ports, action, call, record);
  const sender = { run: action.run, rules: action.rules, read: nested?.read };
  const outcome = await (early ?? sendUnlessBroken(ports, sender, call.id, sendable, stopping));
  if (nested) await nested.close();
  return recordOf(ports, action, passed, outcome, stopping, fired);
}

function recordOf(
  ports: Ports,
  action: ActionOf<"runCalls">,
  { call, sendable }: Passed,
  outcome: ToolOutcome,
  stopping: AbortSignal,
  fired: Set<string>,
): Draft[] {
  const { run, rules } = action;
  const { runId } = rules;
  const { tool, scope } = sendable;
  const finished = (outcome: Outcome): Draft<"call.finished"> => ({
    type: "call.finished",
    runId,
    callId: call.id,
    tool: tool.name,
    show: tool.show || undefined,
    ...review(rules.pinned, run, call, outcome, scope),
  });

  if (outcome.type === "ok") {
    const { result, weak, costUsd } = outcome;
    const drafts: Draft[] = [{ ...finished({ status: "ok", result }), weak: weak && true, costUsd }];
    for (const rung of weak ?? []) {
      if (fired.has(`${tool.name}/${rung}`) || run.recoveries + fired.size >= MAX_RECOVERIES) continue;
      fired.add(`${tool.name}/${rung}`);
      drafts.push({ type: "recovery.attempted", runId, rung, cause: "weak", tool: tool.name });
    }
    if (outcome.load) drafts.push({ type: "tools.loaded", runId, tools: outcome.load });
    if (outcome.stop) drafts.push({ type: "stop.requested", runId, reason: outcome.stop });
    return drafts;
  }
  if (outcome.type === "wait") return recordWait(ports, rules, call, outcome);
  // A read that was stopped has told us nothing, and whoever comes next may make it again.
  if (tool.effect === "read" && stopping.aborted) return [];

  // A refusal now says nothing of an earlier attempt that was lost, unless the tool vouches for that.
  const inDoubt = tool.effect !== "read" && (outcome.type === "lost" || (!!call.inDoubt && !outcome.settled));
  const safe = tool.effect === "read" || tool.idempotent || (outcome.type === "error" && !!outcome.retry?.unsent);
  const failed = failure(ports, runId, call, outcome, inDoubt, safe ? tool.attempts : 0);
  const isFinal = failed.retryAt === undefined && !inDoubt;
  const alert = forbiddenAddress(rules, tool.name, outcome);
  return [isFinal ? finished({ status: "error", result: failed.result }) : failed, ...alert];
}

export function recordWait(
  ports: Ports,
  rules: Rules,
  call: Call,
  wait: Extract<ToolOutcome, { type: "wait" }>,
): Draft[] {
  const { runId } = rules;
  const until = ports.clock.now() + wait.timeoutMs;
  const waiting = { type: "call.waiting", runId, callId: call.id, for: wait.for, until } as const;
  const { kind } = wait.for;
  if (kind !== "consent" && kind !== "credential") return screenQuestion(rules, waiting);
  if ((call.consents ?? 0) < MAX_ACCESS_WAITS[kind]) return [{ ...waiting, refused: call.inDoubt ? undefined : true }];
  return [failure(ports, runId, call, { type: "error", result: STILL_REFUSED[kind] }, !!call.inDoubt, 0)];
}

/** A question for the user is the model's output as much as an answer is. */
function screenQuestion(rules: Rules, waiting: Draft<"call.waiting">): Draft[] {
  if (waiting.for.kind !== "user") return [waiting];
  const { runId } = waiting;
  const { text: question, blocked } = screen(outputRules(rules), waiting.for.question);
  if (!blocked) return [{ ...waiting, for: { kind: "user", question } }];
  return [
    { type: "alert.raised", runId, kind: "output", rule: blocked },
    { type: "stop.requested", runId, reason: "blocked", code: "output_blocked" },
  ];
}

/** Records a failed attempt, with the time for the next if there may be one. */
export function failure(
  { clock }: Ports,
  runId: string,
  call: Call,
  outcome: Failure,
  inDoubt: boolean,
  attempts: number,
): Draft<"call.failed"> {
  const failures = (call.failures ?? 0) + 1;
  const { retry, result } = outcome.type === "lost" ? { retry: { afterMs: 0 }, result: `${outcome.cause}.` } : outcome;
  const again = retry && failures < attempts ? retryAt(clock, failures, retry.afterMs) : undefined;
  return { type: "call.failed", runId, callId: call.id, result, inDoubt, retryAt: again };
}
