import type { Call } from "./calls.ts";
import { DEFAULT_RESULT_TOKENS, MIN_RESULT_TOKENS } from "./config/agent.ts";
import type { Config, Tool } from "./config/config.ts";
import { validatorFor } from "./config/input-schema.ts";
import { shareOf } from "./context/context.ts";
import { excerpt } from "./excerpt/excerpt.ts";
import { holds, type Scope } from "./expressions.ts";
import type { Json } from "./json.ts";
import type { Run } from "./run.ts";
import { sifted } from "./variables.ts";
import type { Outcome } from "./words.ts";

/** How much of a tool's result the run's model reads. */
export function resultTokens(config: Config, run: Run, tool: Tool | undefined): number {
  const tokens = tool?.resultTokens ?? config.agents.get(run.agent)?.context.resultTokens ?? DEFAULT_RESULT_TOKENS;
  return Math.max(MIN_RESULT_TOKENS, Math.floor(tokens * shareOf(run)));
}

/**
 * Holds what a call gave to its tool's checks and to its budget. An effect whose result fails a check has happened all
 * the same, and stays `ok`. `scope` has the arguments as they were sent.
 */
export function review(config: Config, run: Run, call: Call, outcome: Outcome, scope: Scope): Outcome {
  const tool = config.tools.get(call.tool);
  const problem = outcome.status === "ok" && tool ? failedCheck(tool, outcome.result, scope) : undefined;
  if (!problem) return withinBudget(config, run, call, sifted(tool, outcome, scope));
  return { ...sifted(tool, { ...outcome, problem }, scope), status: tool?.effect === "read" ? "error" : "ok" };
}

export function withinBudget(config: Config, run: Run, call: Call, outcome: Outcome): Outcome {
  // No model reads it.
  if (run.kind !== "agent") return outcome;
  const query = `${run.input} ${JSON.stringify(Object.values(call.input))}`;
  return {
    ...outcome,
    excerpt: excerpt(outcome.result, query, resultTokens(config, run, config.tools.get(call.tool))),
  };
}

/** What is wrong with a result by its tool's `check`, if anything. */
export function failedCheck({ check }: Tool, result: Json, scope: Scope): string | undefined {
  const { schema, condition, hint } = check ?? {};
  const faults = schema && validatorFor(schema)(result);
  if (faults) return `${faults}.${hint ? ` ${hint}` : ""}`;
  if (condition === undefined || holds(condition, { ...scope, result })) return undefined;
  return hint ?? `It must meet this condition: ${condition}`;
}
