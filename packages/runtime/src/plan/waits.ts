import {
  ancestorsOf,
  bequest,
  type Call,
  canonicalJson,
  childOf,
  type Draft,
  type Event,
  type Json,
  MAX_PAUSE_MS,
  pendingApproval,
  type Run,
  THEIR_REASON,
  type WaitingFor,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import { bearerOf } from "../credentials.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { topicOf } from "../topics.ts";
import { endCall } from "./end-call.ts";
import { arm } from "./policy.ts";

export type Wait = WaitingFor & { until?: number };

/** What keeps a call from going on at `now`. */
export function waitsOf(call: Call, now: number): Wait[] {
  if (call.outcome) return [];
  const approval = pendingApproval(call);
  if (approval) return [{ kind: "approval", id: approval.approvalId, until: approval.expiresAt ?? now }];
  if (call.wait) {
    const { for: awaited, until } = call.wait;
    const question = awaited.kind === "user" && { question: awaited.question };
    const link = awaited.kind === "consent" && { url: awaited.url };
    const wanted = awaited.kind === "client" && { tool: call.tool, input: call.started?.input };
    const named = awaited.kind === "credential" && { name: awaited.name };
    return [{ kind: awaited.kind, id: call.id, until, ...question, ...link, ...wanted, ...named }];
  }
  const { retryAt = 0 } = call.failure ?? {};
  return retryAt > now ? [{ kind: "retry", id: call.id, until: retryAt }] : [];
}

/** Has the run wait. Unless that is for a retry soon, it lets go of its session and of this process. */
export function holdUntil(batch: Batch, rules: Rules, run: Run, waits: Wait[]): Action | undefined {
  const [first] = waits;
  if (first?.kind === "retry" && first.until && first.until - batch.now <= MAX_PAUSE_MS)
    return { type: "pause", run, rules, until: first.until };
  const deadlines = waits.flatMap(({ until }) => until ?? []);
  const until = deadlines.length > 0 ? Math.min(...deadlines) : undefined;
  const all = [...waits.map(withoutDeadline), ...(childOf(batch.state, run)?.waitingFor ?? [])];
  batch.add({ type: "run.waiting", runId: run.id, for: all, until });
  showWaitsAbove(batch, run, all);
  moveSteered(batch, run);
  arm(batch, rules);
  return undefined;
}

/** A client follows the run that it started, so that run shows what its children wait for. */
export function showWaitsAbove(batch: Batch, run: Run, waits: readonly WaitingFor[]): void {
  const [parent] = ancestorsOf(batch.state, run);
  if (parent?.status !== "waiting") return;
  const own = parent.calls.flatMap((call) => waitsOf(call, batch.now)).map(withoutDeadline);
  const all = [...own, ...waits];
  if (canonicalJson(all) === canonicalJson([...(parent.waitingFor ?? [])])) return;
  const goesOn = all.every(({ kind }) => kind === "run") || undefined;
  batch.add({ type: "run.waiting", runId: parent.id, for: all, until: parent.until, goesOn });
  showWaitsAbove(batch, parent, all);
}

function withoutDeadline({ until: _, ...wait }: Wait): WaitingFor {
  return wait;
}

/** Messages that a run will not read now become a run of their own, so that each gets an answer. */
export function moveSteered(batch: Batch, run: Run): void {
  const { id, agent, user, steered } = run;
  if (steered.length === 0) return;
  const text = steered.join("\n\n");
  batch.add({
    type: "input.received",
    runId: batch.newId(),
    kind: "agent",
    agent,
    user,
    text,
    movedFrom: id,
    ...bequest(run),
  });
}

/** Ends the waits that are over: by a refusal, a signal or the time. Says whether any was. */
export async function endWaits(batch: Batch, rules: Rules, run: Run, calls: readonly Call[]): Promise<boolean> {
  const before = batch.seq;
  for (const call of calls) {
    const { request, decision } = call.approval ?? {};
    if (decision && decision.status !== "approved") {
      batch.add(
        endCall(rules, run, call, { status: "denied", result: refusalText(decision) }, `approval.${decision.status}`),
      );
    } else if (request && !decision && (request.expiresAt ?? 0) <= batch.now) {
      batch.add({
        type: "approval.decided",
        runId: run.id,
        approvalId: request.approvalId,
        callId: call.id,
        status: "expired",
      });
    } else if (call.wait) {
      batch.add(...(await endOfWait(batch, rules, run, call, call.wait)));
    }
  }
  return batch.seq > before;
}

function refusalText({ status, reason }: Event<"approval.decided">): string {
  if (status === "expired") return "The request for approval expired with no answer, so the call was not made.";
  return `A person rejected this call, so it was not made.${reason ? ` ${THEIR_REASON}${reason}` : ""}`;
}

async function endOfWait(
  batch: Batch,
  rules: Rules,
  run: Run,
  call: Call,
  wait: Event<"call.waiting">,
): Promise<Draft[]> {
  const about = { runId: run.id, callId: call.id };
  if (wait.for.kind === "run") return [];
  const failed = (result: Json): Draft<"call.failed"> => ({
    type: "call.failed",
    ...about,
    result,
    inDoubt: call.inDoubt ?? false,
  });
  if (wait.for.kind === "credential") {
    const isThere = await (await batch.ledger()).hasCredential(bearerOf(run), wait.for.name, batch.now, about);
    if (isThere) return [{ type: "call.consented", ...about }];
  } else if (wait.for.kind !== "user" && wait.for.kind !== "timer" && wait.for.kind !== "client") {
    const outcome = await (await batch.ledger()).takeSignal(topicOf(wait.for, call.id), run.user, about);
    if (outcome && wait.for.kind !== "consent") return [endCall(rules, run, call, outcome)];
    if (outcome) return [outcome.status === "ok" ? { type: "call.consented", ...about } : failed(outcome.result)];
  }
  if ((wait.until ?? 0) > batch.now) return [];

  const time = new Date(batch.now).toISOString();
  if (wait.for.kind === "timer")
    return [endCall(rules, run, call, { status: "ok", result: `The time is now ${time}.` })];
  const awaited = wait.for.kind === "user" || wait.for.kind === "client" ? "answer" : wait.for.kind;
  return [{ ...failed(`The wait timed out at ${time}, with no ${awaited}.`), timedOut: true }];
}
