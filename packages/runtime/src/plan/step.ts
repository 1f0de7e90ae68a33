import { approach, mayUseAgent, type Run, reservation, spentBudget } from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { stopRun } from "./stop-run.ts";
import { holdUntil } from "./waits.ts";

/** Takes a run one move nearer to its next step. No model is called past a budget, and those are the present config's. */
export async function planStep(batch: Batch, rules: Rules, run: Run): Promise<Action | undefined> {
  const { pinned, present } = rules;
  const { status, agent = run.agent } = batch.state.session;
  if (status !== "open") return stopRun(batch, rules, run, { reason: "escalated" });
  if (agent !== run.agent && !run.parent && mayUseAgent(pinned, present.user, agent))
    return void batch.add({ type: "run.handedOff", runId: run.id, agent });

  const move = approach(pinned, batch.state, run, batch.now);
  if (move.type === "append") return void batch.add(...move.events);
  if (move.type === "stop") return stopRun(batch, rules, run, move.stop);
  if (move.type === "wait") return holdUntil(batch, rules, run, [{ kind: "retry", id: run.id, until: move.until }]);

  const { budgets } = present.config;
  const code = budgets && spentBudget(budgets, present.user.roles, await batch.spending(run, !!budgets.tenant));
  if (code) return stopRun(batch, rules, run, { reason: "budget_exceeded", code });

  if (move.type === "callModel") {
    batch.add({ ...move.started, reservedUsd: budgets && reservation(pinned, move.modelName, move.started.tokens) });
  }
  return { ...move, run, rules };
}
