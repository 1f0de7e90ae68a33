import type { Caps } from "./budgets.ts";
import { ADMIN_ROLE, type Config } from "./config/config.ts";
import { memberName } from "./config/groups.ts";
import type { Withheld } from "./events.ts";
import { type Flag, flagIsOn } from "./flags.ts";
import type { JsonObject } from "./json.ts";

export type User = { id: string; roles: string[]; attributes: JsonObject };

/** Who is asking, and the tenant's rules at this moment. */
export interface Present {
  config: Config;
  /** Overrides of the config's flags. */
  flags: ReadonlyMap<string, Flag>;
  vars: JsonObject;
  caps?: Caps;
  user: User;
  /** The roles of the users who approved the run's calls. */
  deciders?: ReadonlyMap<string, string[]>;
  session: { id: string; agent: string };
  now?: number;
}

export function mayUseAgent(config: Config, user: User, agent: string): boolean {
  return config.agents.has(agent) && isGranted(config, user, "agents", agent);
}

/** Some tools, split into agent ∩ user ∩ flags and the rest. */
export function toolSet(present: Present, names: string[]): { tools: string[]; withheld: Record<string, Withheld> } {
  const reasons = names.map((name) => [name, whyWithheld(present.config, present, name)] as const);
  return {
    tools: reasons.flatMap(([name, reason]) => (reason ? [] : [name])),
    withheld: Object.fromEntries(reasons.flatMap(([name, reason]) => (reason ? [[name, reason]] : []))),
  };
}

/** The tools that an agent names, with each member's group in its place: only its server can say whether it is there. */
export function namedBy({ agents, tools }: Config, agent: string): string[] {
  return [...new Set(agents.get(agent)?.tools.map((name) => tools.get(name)?.member?.group ?? name))];
}

/** To name a group is to name all its members. And whoever has one member may connect to its group. */
export function whyWithheld(config: Config, present: Present, name: string): Withheld | undefined {
  const members = Object.keys(config.groups.get(name)?.members ?? {});
  if (members.some((own) => !whyWithheld(config, present, memberName(name, own)))) return undefined;

  const { agent } = present.session;
  if (!namesOf(config, name).some((one) => config.agents.get(agent)?.tools.includes(one))) return "agent";
  return mayUseAgent(config, present.user, agent) ? whyNotGranted(config, present, name) : "role";
}

/** The user ∩ flags part alone, for a call that no agent chose. */
export function whyNotGranted(config: Config, present: Present, name: string): Withheld | undefined {
  const names = namesOf(config, name);
  if (!config.tools.has(name) || !names.some((one) => isGranted(config, present.user, "tools", one))) return "role";
  const specialist = config.tools.get(name)?.agent;
  if (specialist !== undefined && !mayUseAgent(config, present.user, specialist)) return "role";
  const flags = names.flatMap((one) => config.tools.get(one)?.flag ?? []);
  return flags.every((flag) => isOn(config, present, flag)) ? undefined : "flag";
}

function namesOf({ tools }: Config, name: string): string[] {
  const group = tools.get(name)?.member?.group;
  return group === undefined ? [name] : [name, group];
}

/** Whether a flag that `config` names is on for the user now. */
export function isOn(config: Config, present: Present, flag: string): boolean {
  const enabled = present.config.flags.get(flag) ?? config.flags.get(flag) ?? false;
  return flagIsOn(flag, present.flags.get(flag) ?? { enabled }, present.user);
}

export function isGranted(config: Config, user: User, kind: "agents" | "tools", name: string): boolean {
  return user.roles.some((role) => {
    const names = config.roles.get(role)?.[kind] ?? (role === ADMIN_ROLE ? ["*"] : []);
    return names.includes("*") || names.includes(name);
  });
}
