import { BRANCHES, everyStep, type Step } from "./flow.ts";
import { type ConfigProblem, dangling, missingArgument, NAMES_A_GROUP, type Path } from "./problem.ts";
import type { ToolSpec } from "./schema.ts";

const MAX_STEPS = 100;
const KEPT_RESULT = /(?<![\w."'])steps\.(\w+)/g;

export function* flowProblems(
  at: Path,
  steps: Step[],
  tools: ReadonlyMap<string, ToolSpec>,
  agents: string[],
): Generator<ConfigProblem> {
  const all = [...everyStep(steps, at)];
  if (all.length > MAX_STEPS)
    yield { path: at, message: `can be at most ${MAX_STEPS} in all; put the logic in a tool` };

  const named = new Set<string | undefined>();
  for (const [step, path] of all) {
    const unknown = readNames(step).find((name) => !named.has(name));
    if (unknown) yield { path, message: `reads steps.${unknown}, but no step before it has as: ${unknown}` };
    named.add(step.as);
    if (step.handoff !== undefined) yield* dangling([...path, "handoff"], step.handoff, "agent", agents);
    if (step.call !== undefined) yield* callProblems(path, step.call, step, tools);
    for (const key of BRANCHES) yield* unreachable([...path, key], step[key] ?? []);
  }
  yield* unreachable(at, steps);
}

function* callProblems(path: Path, name: string, step: Step, tools: ReadonlyMap<string, ToolSpec>) {
  yield* dangling([...path, "call"], name, "tool", [...tools.keys()]);
  const tool = tools.get(name);
  if (tool?.members) yield { path: [...path, "call"], message: NAMES_A_GROUP };
  if (tool) yield* missingArgument([...path, "input"], name, tool, step.input ?? {});
}

function* unreachable(path: Path, steps: Step[]): Generator<ConfigProblem> {
  const last = steps.findIndex((step) => step.handoff ?? step.escalate ?? step.close ?? step.fail);
  if (last >= 0 && last < steps.length - 1)
    yield { path: [...path, last + 1], message: "is never reached, since the step before it ends the flow" };
}

function readNames({ if: condition = "", input = {}, wait, reply, escalate, fail }: Step): string[] {
  const values: unknown[] = [...Object.values(input), ...Object.values(wait ?? {}), reply, escalate, fail];
  const sources = [condition, ...values.map((given) => (given as { expr?: string } | undefined)?.expr ?? "")];
  return sources.flatMap((source) => [...source.matchAll(KEPT_RESULT)].map(([, name]) => name as string));
}
