import {
  ASK_USER,
  advance,
  FLOW_WAIT,
  type FlowMove,
  mayUseAgent,
  type Run,
  rootOf,
  type Stop,
  scopeWithClaims,
  screen,
  unsettledOutcome,
  withNow,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import { outputRules, type Rules } from "../rules.ts";
import { sayForFlow } from "./children.ts";
import { handOff } from "./harness-calls.ts";
import { stopRun } from "./stop-run.ts";
import { holdUntil } from "./waits.ts";

/** What events call a flow's own wait. No tool can have this name. */
const WAIT = "(wait)";

/** Takes a flow to its next call, its next wait or its end. */
export async function stepFlow(batch: Batch, rules: Rules, run: Run): Promise<Action | undefined> {
  const { pinned, present } = rules;
  const runId = run.id;
  const stop = (how: Stop) => stopRun(batch, rules, batch.run(runId), how);
  const unsettled = unsettledOutcome(run);
  if (unsettled) {
    const { id, until } = unsettled;
    if (until > batch.now) return holdUntil(batch, rules, run, [{ kind: "approval", id, until }]);
    return stop({ reason: "failed", output: "" });
  }

  const { steps = [] } = pinned.tools.get(run.flow?.tool ?? "") ?? {};
  const { path, kept, replies, move } = advance(steps, run, withNow(scopeWithClaims(present, run), present), batch.now);
  // A question waits until the session is handed back.
  if (move.type === "call" && move.tool === ASK_USER && batch.state.session.status !== "open")
    return holdUntil(batch, rules, run, [{ kind: "user", id: runId }]);
  batch.add({ type: "flow.stepped", runId, path, kept });

  // A reply can hold what a model or a tool wrote.
  const { text, blocked } = screen(outputRules(rules), replies.join("\n\n"));
  if (blocked) {
    batch.add({ type: "alert.raised", runId, kind: "output", rule: blocked });
    return stop({ reason: "blocked", code: "output_blocked", error: "A reply matched an output rule.", output: "" });
  }
  if (move.type === "end") return stop({ output: text, ...ending(batch, rules, batch.run(runId), move) });
  sayForFlow(batch, run, text);
  if (move.type === "fail") return stop({ reason: "failed", error: move.why, output: "" });

  const id = batch.newId();
  if (move.type === "call")
    return void batch.add({ type: "calls.planned", runId, calls: [{ id, tool: move.tool, input: move.input }] });
  batch.add(
    { type: "calls.planned", runId, calls: [{ id, tool: WAIT, input: {} }] },
    {
      type: "call.started",
      runId,
      callId: id,
      tool: WAIT,
      input: move.for,
      effect: "read",
      rule: FLOW_WAIT,
      attempt: 1,
    },
    { type: "call.waiting", runId, callId: id, for: move.for, until: move.until },
  );
  return undefined;
}

function ending(batch: Batch, { present }: Rules, run: Run, end: Extract<FlowMove, { type: "end" }>): Stop {
  const { outcome, handoff, close, escalate } = end;
  if (handoff !== undefined) {
    if (!mayUseAgent(present.config, present.user, handoff))
      return { reason: "failed", error: `The user may not use the agent ${handoff}.`, output: "" };
    handOff(batch, run, handoff);
  }
  if (close !== undefined) batch.add({ type: "close.requested", runId: rootOf(batch.state, run).id, reason: close });
  const data = { outcome, steps: run.flow?.kept ?? {} };
  return escalate === undefined ? { reason: "completed", data } : { reason: "escalated", data: { ...data, escalate } };
}
