import type { EvalCase, newEval, Traffic } from "@arreio/contract";
import { type Config, memberName } from "@arreio/core";
import { invalid, invalidField, type Past } from "@arreio/runtime";
import type { z } from "zod";
import { toolsIn, unknownNames, userOf } from "./cases.ts";
import type { Plan, Planned } from "./table.ts";

const MAX_REPORTED_PROBLEMS = 50;
/** How far back a tool that traffic's checks name is looked for. */
const MAX_PAST_VERSIONS = 100;

type Wanted = z.output<typeof newEval>;

/** Settles what an eval's trials are, so that no later config or traffic changes them. */
export function planEval(past: Past, present: Config, wanted: Wanted): Promise<[Plan, Planned[]]> {
  const { cases = [], configs = [{ config: present.version }], traffic } = wanted;
  return traffic ? planTraffic(past, present, traffic) : planCases(past, cases, configs);
}

async function planCases(
  past: Past,
  cases: EvalCase[],
  sides: NonNullable<Wanted["configs"]>,
): Promise<[Plan, Planned[]]> {
  const configs = await Promise.all(sides.map(({ config }) => past.config(config)));
  const errors = cases
    .flatMap((each, index) =>
      [...unknownNames(each, configs)].map(([path, message]) => ({ path: `cases.${index}.${path}`, message })),
    )
    .slice(0, MAX_REPORTED_PROBLEMS);
  if (errors.length > 0) throw invalid(errors);

  const labels = sides.map(
    ({ label, config }) => label ?? (typeof config === "number" ? `version ${config}` : "draft"),
  );
  const trials = cases.flatMap((evalCase, index) => {
    const pair = configs.map((config, side) => ({ side, evalCase, user: userOf(evalCase, config).id }));
    // The sides take turns at going first, since the second finds caches warm.
    return index % 2 === 0 ? pair : pair.reverse();
  });
  return [{ labels, configs: sides.map(({ config }) => config) }, trials];
}

async function planTraffic(past: Past, present: Config, traffic: Traffic): Promise<[Plan, Planned[]]> {
  const { windows, sample, judge } = traffic;
  if (judge && !present.models.has(judge.model))
    throw invalidField("traffic.judge.model", "is not a model of the config");
  for (const [check, tools] of Object.entries(toolsIn(traffic.expect))) {
    for (const tool of tools) {
      if (!(await wasEverATool(past, present, tool)))
        throw invalidField(`traffic.expect.${check}`, `names "${tool}", which is not among the config's tools`);
    }
  }
  const trials: Planned[] = [];
  for (const [side, window] of windows.entries()) {
    const runs = await past.sample(window, sample);
    if (runs.length === 0) throw invalidField(`traffic.windows.${side}`, "has no run that has ended");
    trials.push(...runs.map(({ id: runId, user }) => ({ side, runId, user })));
  }
  const labels = windows.map(({ label, since = "", until = "" }) => label ?? `${since}..${until}`);
  // A window can name a user, which must not outlast their erasure.
  return [{ labels, traffic: { ...traffic, windows: [] } }, trials];
}

/** What a server listed is not in a config, so any name of its kind will do. */
async function wasEverATool(past: Past, present: Config, name: string): Promise<boolean> {
  for (let version = present.version; version > Math.max(0, present.version - MAX_PAST_VERSIONS); version--) {
    const { tools, groups } = await past.config(version);
    if (tools.has(name) && !groups.has(name)) return true;
    if ([...groups.keys()].some((group) => name.startsWith(memberName(group, "")))) return true;
  }
  return false;
}
