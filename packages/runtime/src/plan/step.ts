import {
  approach,
  capsSpending,
  mayUseAgent,
  type Run,
  reservation,
  spentBudget,
  spentCap,
  uncappable,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { stopRun } from "./stop-run.ts";
import { holdUntil } from "./waits.ts";

/** Takes a run one move nearer to its next step. No model is called past a cap or a budget of the present. */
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

  const { caps, config, user } = present;
  const { budgets } = config;
  const isCapped = capsSpending(caps);
  const spent = (isCapped || budgets) && (await batch.spending(run, isCapped || !!budgets?.tenant));
  const code = spent && (spentCap(caps, spent) ?? (budgets && spentBudget(budgets, user.roles, spent)));
  if (code) return stopRun(batch, rules, run, { reason: "budget_exceeded", code });

  if (move.type === "callModel") {
    const error = uncappable(caps, pinned, move.modelName);
    if (error) return stopRun(batch, rules, run, { reason: "failed", error });
    batch.add({ ...move.started, reservedUsd: spent && reservation(pinned, move.modelName, move.started.tokens) });
  }
  return { ...move, run, rules };
}
