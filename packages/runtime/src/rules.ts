import {
  type Agent,
  type Config,
  canonicalJson,
  type GuardRule,
  type Present,
  type Run,
  withMembers,
} from "@arreio/core";
import type { SessionRef } from "./ports/journal.ts";
import type { Ports } from "./ports/ports.ts";
import type { Guidance } from "./ports/sources.ts";
import type { TenantAccess } from "./ports/tenant.ts";

/** What deciding for one run needs from outside its journal. */
export interface Rules {
  runId: string;
  session: SessionRef;
  pinned: Config;
  present: Present;
  secrets: ReadonlyMap<string, string>;
  /** Of the agent's recent runs. Only for a run that is about to start, of an agent that cares. */
  p95Ms?: number;
  /** The agents of the runs above this one. */
  above: readonly string[];
  /** Only for a run that is about to start. */
  guidance: Guidance[];
  tenant: TenantAccess;
}

export async function loadRules(
  { rulebook, health, sources, clock }: Ports,
  session: SessionRef,
  run: Pick<Run, "id" | "agent" | "user" | "start" | "undo"> &
    Partial<Pick<Run, "calls" | "members" | "parent" | "unpinned">>,
): Promise<Rules> {
  const configVersion = (run.start ?? run.undo ?? run.parent)?.configVersion;
  const { pinned, secrets, tenant, ...present } = await rulebook.load(session.tenant, run.user, configVersion);
  const deciders = new Map<string, string[]>();
  for (const { approval, outcome } of run.calls ?? []) {
    const user = outcome ? undefined : approval?.decision?.user;
    if (user === undefined || deciders.has(user)) continue;
    deciders.set(user, (await rulebook.load(session.tenant, user, configVersion)).user.roles);
  }
  return {
    runId: run.id,
    session,
    pinned: withMembers(pinned, run.members),
    secrets,
    tenant,
    above: run.parent?.agents ?? [],
    guidance: (run.start && !run.unpinned) || run.undo ? [] : await sources.guidance(tenant, run.agent),
    p95Ms: !run.start && pinned.agents.get(run.agent)?.whenSlow ? health.p95Ms(session.tenant, run.agent) : undefined,
    present: {
      ...present,
      config: withMembers(present.config, run.members),
      deciders,
      now: clock.now(),
      session: { id: session.id, agent: run.agent },
    },
  };
}

/** Whether these are the rules for a run as it now is. */
export function areFor(rules: Rules | undefined, { id, agent }: Run): rules is Rules {
  return rules?.runId === id && rules.present.session.agent === agent;
}

/** For a run that has started, and so had its agent in the config that it pinned. */
export function agentOf({ pinned, present }: Rules): Agent {
  return pinned.agents.get(present.session.agent) as Agent;
}

/** Like a call, what a model writes must pass both the old and the present rules. A child's must pass its ancestors' too. */
export function outputRules({ pinned, present: { config, session }, above }: Rules): readonly GuardRule[] {
  const rulesOf = ({ agents }: Config) => {
    const lists = [...new Set([session.agent, ...above])].flatMap((agent) => agents.get(agent)?.guardrails ?? []);
    return lists.length === 1 ? (lists[0]?.output ?? []) : lists.flatMap(({ output }) => output);
  };
  const old = rulesOf(pinned);
  if (config === pinned) return old;
  const present = rulesOf(config);
  const known = new Set(present.map((rule) => canonicalJson(rule)));
  const removed = old.filter((rule) => !known.has(canonicalJson(rule)));
  // A config's own list is compiled only once.
  return removed.length === 0 ? present : [...present, ...removed];
}
