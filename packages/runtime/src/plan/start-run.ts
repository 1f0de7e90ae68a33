import {
  isOn,
  limitsFor,
  mayUseAgent,
  namedBy,
  type Run,
  routed,
  scopeOf,
  tierProblem,
  toolSet,
  undoCalls,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { stopRun } from "./stop-run.ts";

/** An undo calls no model, and its calls have timeouts of their own. */
const UNDO_LIMITS = { steps: 1, timeMs: 3_600_000 };

export async function startAgent(batch: Batch, rules: Rules, run: Run): Promise<Action | undefined> {
  const { pinned, present, p95Ms = 0 } = rules;
  const { roles } = present.user;
  const agent = pinned.agents.get(run.agent);
  if (!agent || !mayUseAgent(pinned, present.user, run.agent)) {
    return stopRun(batch, rules, run, { reason: "blocked", error: "The user may no longer use this agent." });
  }
  const { tools: granted, withheld } = toolSet(present, namedBy(pinned, run.agent));
  const groups = granted.filter((name) => pinned.groups.has(name));
  const tools = granted.filter((name) => !pinned.groups.has(name));
  const critical = [...pinned.tools.values()].flatMap(({ name, member, critical }) =>
    critical && granted.includes(member?.group ?? name) ? name : [],
  );
  const guidance = rules.guidance.flatMap(({ text, tool }) => (!tool || tools.includes(tool) ? text : [])).join("\n\n");
  batch.add({
    type: "run.started",
    runId: run.id,
    configVersion: pinned.version,
    roles,
    tools,
    withheld: Object.keys(withheld).length > 0 ? withheld : undefined,
    groups: groups.length > 0 ? groups : undefined,
    limits: limitsFor(agent, roles),
    critical: critical.length > 0 ? critical : undefined,
    onFailure: agent.onFailure,
    routing: (agent.routing && isOn(pinned, present, agent.routing.flag)) || undefined,
    slow: agent.whenSlow && p95Ms > agent.whenSlow.p95 ? { p95Ms } : undefined,
    timezone: pinned.budgets?.timezone,
    guidance: guidance === (batch.state.history.guidance ?? "") ? undefined : guidance,
  });
  if (!run.tier) return undefined;
  // The tier was fine when it was asked for, but the config may have changed while the run was queued.
  const problem = tierProblem(pinned, agent, roles, run.tier);
  batch.add(
    problem
      ? routed(run, agent, "medium", "default", `${run.tier} ${problem}`)
      : routed(run, agent, run.tier, "user", "asked for"),
  );
  return undefined;
}

export function startUndo(
  batch: Batch,
  { pinned, present }: Rules,
  run: Run,
  { effects }: NonNullable<Run["undo"]>,
): undefined {
  const calls = undoCalls(pinned, effects, scopeOf(present), batch.newId);
  const tools = [...new Set(calls.map(({ tool }) => tool))];
  batch.add(
    {
      type: "run.started",
      runId: run.id,
      configVersion: pinned.version,
      roles: present.user.roles,
      tools,
      limits: UNDO_LIMITS,
    },
    { type: "calls.planned", runId: run.id, calls },
  );
}
