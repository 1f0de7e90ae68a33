import {
  type Agent,
  basisOf,
  briefingOf,
  type Draft,
  everyStep,
  historyOf,
  isOn,
  limitsFor,
  mayUseAgent,
  namedBy,
  plannedArguments,
  type Run,
  type RunKind,
  routed,
  scopeOf,
  situation,
  tierProblem,
  toolSet,
  undoCalls,
  withinParent,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action } from "../moves.ts";
import type { Rules } from "../rules.ts";
import { stopRun } from "./stop-run.ts";

/** An undo or a flow calls no model, and its calls have timeouts of their own. */
const MODELLESS_LIMITS = { steps: 1, timeMs: 3_600_000 };

type Start = (batch: Batch, rules: Rules, run: Run) => Promise<Action | undefined> | undefined;
const START_BY_KIND: Record<RunKind, Start> = { agent: startAgent, undo: startUndo, flow: startFlow };

/** Pins what a run works with. */
export const startRun: Start = (batch, rules, run) => START_BY_KIND[run.kind](batch, rules, run);

async function startAgent(batch: Batch, rules: Rules, run: Run): Promise<Action | undefined> {
  if (batch.state.session.status !== "open")
    return stopRun(batch, rules, run, { reason: run.stopRequested ?? "escalated" });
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
    critical && (granted.includes(member?.group ?? name) || agent.onStart?.some(({ tool }) => tool === name))
      ? name
      : [],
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
    // A hand-off renews no limit.
    limits: run.start
      ? { ...run.start.limits, answerRetries: agent.answer?.retries }
      : withinParent(limitsFor(agent, roles), run),
    critical: critical.length > 0 ? critical : undefined,
    onFailure: agent.onFailure ?? run.start?.onFailure,
    routing: (agent.routing && isOn(pinned, present, agent.routing.flag)) || undefined,
    slow: agent.whenSlow && p95Ms > agent.whenSlow.p95 ? { p95Ms } : undefined,
    timezone: pinned.budgets?.timezone,
    guidance: guidance === (historyOf(batch.state, run).guidance ?? "") ? undefined : guidance,
    situation: situation(pinned, agent, batch.now),
    intents: agent.intents && true,
    parentId: run.parent?.runId,
    again: run.start && true,
  });
  planOnStart(batch, rules, batch.run(run.id), agent);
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

/** An agent's reads are made until they have all succeeded for this context. A sub-agent starts afresh each time. */
function planOnStart(batch: Batch, { pinned, present }: Rules, run: Run, agent: Agent): void {
  if (!agent.onStart?.length) return;
  const basis = basisOf(pinned, agent, run);
  if (briefingOf(historyOf(batch.state, run), run.agent)?.goodFor === basis) return;
  const scope = scopeOf(present, run);
  const calls = agent.onStart.map(({ tool, input }) => ({
    id: batch.newId(),
    tool,
    onStart: basis,
    ...plannedArguments(input, scope),
  }));
  batch.add({ type: "calls.planned", runId: run.id, calls });
}

function startUndo(batch: Batch, rules: Rules, run: Run): undefined {
  const calls = undoCalls(rules.pinned, rules.present, { ...run, vars: batch.state.session.vars }, batch.newId);
  const tools = calls.map(({ tool }) => tool);
  batch.add(started(rules, run, tools), { type: "calls.planned", runId: run.id, calls });
}

function startFlow(batch: Batch, rules: Rules, run: Run): undefined {
  const { steps = [] } = rules.pinned.tools.get(run.flow?.tool ?? "") ?? {};
  const tools = [...everyStep(steps)].flatMap(([{ call }]) => call ?? []);
  batch.add({ ...started(rules, run, tools), limits: withinParent(MODELLESS_LIMITS, run), onFailure: "undo" });
}

function started({ pinned, present }: Rules, { id, parent }: Run, tools: string[]): Draft<"run.started"> {
  return {
    type: "run.started",
    runId: id,
    configVersion: pinned.version,
    roles: present.user.roles,
    tools: [...new Set(tools)],
    limits: MODELLESS_LIMITS,
    timezone: pinned.budgets?.timezone,
    parentId: parent?.runId,
  };
}
