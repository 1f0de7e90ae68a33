import {
  type Draft,
  type Due,
  ESCALATE,
  FOLLOW_UP_FAILED,
  isJsonObject,
  nextDue,
  policyOf,
  type Run,
  type StopReason,
  scopeOf,
  withNow,
  worded,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Rules } from "../rules.ts";
import { requestStop } from "./children.ts";

// A session's policy is the present config's, and no model has a say in it.

/** What follows the end of a run that the user started. */
export function afterTurn(batch: Batch, rules: Rules | undefined, run: Run, reason: StopReason): void {
  const { session, runs } = batch.state;
  if (session.status === "open" && reason === "escalated") {
    const chosen = rules && policyOf(rules.present.config, batch.state)?.afterEscalate;
    if (chosen ? chosen === "wait" : batch.channel) {
      batch.add({ type: "session.escalated", runId: batch.newId(), reason: whyEscalated(run) });
      silence(batch, "escalate");
    }
  }
  // A user who has written again since is owed an answer.
  const hasMore = runs.some(({ kind, start, status }) => kind === "agent" && !start && status !== "ended");
  if (run.closes !== undefined && session.status === "open" && reason === "completed" && !hasMore)
    close(batch, run.closes, "flow");
  if (rules) arm(batch, rules);
}

/** As a model or a flow put it. */
function whyEscalated({ calls }: Run): string | undefined {
  const reasons = calls.map(({ tool, input, outcome }) =>
    tool === ESCALATE ? input.reason : isJsonObject(outcome?.result) && outcome.result.escalate,
  );
  return reasons.findLast((reason) => typeof reason === "string");
}

/** Leaves a timer for whatever the policy does next. */
export function arm(batch: Batch, { present }: Rules, now = batch.now): void {
  const due = nextDue(present.config, batch.state, now);
  batch.policyTimer = due && { due: due.at, silentSince: batch.state.session.saidAt };
}

/** A timer has fired. Unless the silence that it was left for still lasts, a later one has taken its place. */
export function applyPolicy(batch: Batch, rules: Rules, silentSince: number, now: number): void {
  if (batch.state.session.saidAt !== silentSince) return;
  const due = nextDue(rules.present.config, batch.state, now);
  if (due && due.at <= now) {
    if (due.type === "close") close(batch, due.reason, "policy");
    else batch.add(followUp(batch, rules, due));
  }
  arm(batch, rules, now);
}

/** Every open run is cancelled. An undo is left to finish. */
export function close(batch: Batch, reason: string, from: Draft<"session.closed">["from"]): void {
  batch.add({ type: "session.closed", runId: batch.newId(), reason, from });
  for (const run of batch.state.runs)
    if (!run.parent && run.kind !== "undo") requestStop(batch, run, "cancelled", "close");
}

/** Stops a model that is writing, and takes questions back. Calls and flows go on, and no model speaks after them. */
export function silence(batch: Batch, by: string): void {
  for (const run of batch.state.runs) {
    const asks = run.calls.some(({ wait }) => wait?.for.kind === "user");
    // A flow's question times out by itself, and has a branch for that.
    if (run.kind === "agent" && (run.openStep || asks)) requestStop(batch, run, "escalated", by);
  }
}

/** One whose words cannot be worked out counts as sent, so that the next and the close still come. */
function followUp(batch: Batch, { present }: Rules, { followUp }: Extract<Due, { type: "followUp" }>): Draft {
  const scope = withNow(scopeOf(present, batch.state.session), present);
  const { text, template } = followUp;
  const runId = batch.newId();
  try {
    return {
      ...{ type: "message.added", runId, agent: present.session.agent, user: present.user.id, from: "policy" },
      text: text === undefined ? "" : worded(text, scope),
      template: template && { ...template, params: template.params.map((param) => worded(param, scope)) },
    };
  } catch (error) {
    const reason = `The follow-up could not be worked out: ${(error as Error).message}`;
    return { type: "delivery.failed", runId, channel: batch.channel, code: FOLLOW_UP_FAILED, reason };
  }
}
