import type { Agent, Budgets, Config } from "./config/config.ts";
import type { Limits } from "./events.ts";
import { NO_USAGE } from "./model.ts";
import type { ProblemCode } from "./problems.ts";
import { modelOfTier } from "./routing.ts";
import type { Tier } from "./words.ts";

/** What a step is expected to write, until it is known. */
const RESERVED_OUTPUT_TOKENS = 500;

/** In USD, on one day and in its month. */
type Totals = { day: number; month: number };
/** What `evals` spend is in no budget of the tenant's, but counts toward its caps. */
export type Spending = { tenant: Totals; user: Totals; evals?: Totals };

/** The operator's limits on a tenant, which nothing in the tenant can raise. */
export type Caps = { dailyUsd?: number; monthlyUsd?: number; concurrentRuns?: number };

export function capsSpending(caps: Caps | undefined): boolean {
  return caps?.dailyUsd !== undefined || caps?.monthlyUsd !== undefined;
}

/** Why a model may not be called under these caps, if it may not. */
export function uncappable(caps: Caps | undefined, config: Config, model: string): string | undefined {
  if (!capsSpending(caps) || config.costOf(model, NO_USAGE) !== null) return undefined;
  return `The operator has capped this tenant's spending, and the model "${model}" has no price.`;
}

/** The cap that is spent, if any is. */
export function spentCap(caps: Caps | undefined, { tenant, evals }: Spending): ProblemCode | undefined {
  const isSpent = (cap: number | undefined, period: keyof Totals) =>
    cap !== undefined && tenant[period] + (evals?.[period] ?? 0) >= cap;
  if (isSpent(caps?.monthlyUsd, "month")) return "monthly_cap";
  return isSpent(caps?.dailyUsd, "day") ? "daily_cap" : undefined;
}

/** A run's limits: the agent's, or for each, the most generous that it gives one of the user's roles. */
export function limitsFor({ limits, answer }: Agent, roles: readonly string[]): Limits {
  return {
    steps: mostGenerous(limits.byRole, roles, "steps") ?? limits.steps,
    timeMs: mostGenerous(limits.byRole, roles, "time") ?? limits.time,
    costUsd: mostGenerous(limits.byRole, roles, "costUsd") ?? limits.costUsd,
    answerRetries: answer?.retries,
  };
}

/** The budget that is spent, if any is. */
export function spentBudget(
  { tenant, user }: Budgets,
  roles: readonly string[],
  spent: Spending,
): ProblemCode | undefined {
  const usersOwn = (key: "dailyUsd" | "monthlyUsd") => mostGenerous(user?.byRole ?? {}, roles, key) ?? user?.[key];
  const budgets = [
    ["tenant_monthly_budget", tenant?.monthlyUsd, spent.tenant.month],
    ["user_monthly_budget", usersOwn("monthlyUsd"), spent.user.month],
    ["tenant_daily_budget", tenant?.dailyUsd, spent.tenant.day],
    ["user_daily_budget", usersOwn("dailyUsd"), spent.user.day],
  ] as const;
  return budgets.find(([, limit, usd]) => limit !== undefined && usd >= limit)?.[0];
}

/** What a step is expected to cost. Holding it from the start keeps runs that start together from all slipping in. */
export function reservation(config: Config, model: string, inputTokens: number): number | undefined {
  return config.costOf(model, { ...NO_USAGE, inputTokens, outputTokens: RESERVED_OUTPUT_TOKENS }) || undefined;
}

/** Under a cost limit or a budget, only a model with a price may be used. */
export function mayAfford(config: Config, limits: Pick<Limits, "costUsd"> | undefined, model: string): boolean {
  return (limits?.costUsd === undefined && !config.budgets) || config.costOf(model, NO_USAGE) !== null;
}

/** Why a user with these roles cannot have this tier of the agent, if they cannot. */
export function tierProblem(config: Config, agent: Agent, roles: readonly string[], tier: Tier): string | undefined {
  const model = modelOfTier(agent, tier);
  if (!agent.tiers.includes(tier)) return "is not offered by this agent";
  if (!config.models.has(model)) return "has no model in this tenant's config";
  return mayAfford(config, limitsFor(agent, roles), model)
    ? undefined
    : "has no price, which the agent's cost limits need";
}

function mostGenerous<Key extends string>(
  byRole: Record<string, Partial<Record<Key, number>>>,
  roles: readonly string[],
  key: Key,
): number | undefined {
  const values = Object.entries(byRole).flatMap(([role, limits]) => (roles.includes(role) ? (limits[key] ?? []) : []));
  return values.length > 0 ? Math.max(...values) : undefined;
}
