import { ADMIN_ROLE, type Config, type Tool } from "../config/config.ts";
import { everyStep } from "../config/flow.ts";
import { MAX_DEPTH } from "../family.ts";
import { isGranted, mayUseAgent, type Present, whyNotGranted, whyWithheld } from "../tool-set.ts";

/** What makes a call: a model, as a tool or as an intent; the flow before it; or an undo of the call before it. */
export const LINK_KINDS = ["tool", "intent", "flow", "undo"] as const;
export type Link = { kind: (typeof LINK_KINDS)[number]; tool: string };

/** A chain of calls from an agent to a tool. It is open to any of `roles`, or to one role from each of `combined`. */
export interface Way {
  agent: string;
  links: Link[];
  roles: string[];
  combined: string[][];
  flags: string[];
}

/** What a tool takes, and what it leads to. `grants` has, for each right that it needs, the roles that give it. */
type About = { grants: string[][]; flags: string[]; isFlow: boolean; next: Link[] };

/**
 * Every way to every tool, found by asking what the gate asks. A way stays with one agent: whoever may be passed to
 * another may also talk to it.
 */
export function* waysOf(config: Config): Generator<Way> {
  const probe = new Probe(config);
  for (const [agent, { intents }] of config.agents) {
    const users = probe.usersOf(agent);
    for (const tool of probe.offeredBy(agent)) {
      for (const links of chainsFrom(probe, [{ kind: intents ? "intent" : "tool", tool }])) {
        const needs = links.map((link) => probe.about(link.tool));
        const grants = [users, ...needs.flatMap((need) => need.grants)];
        yield { agent, links, ...whoHas(grants), flags: [...new Set(needs.flatMap(({ flags }) => flags))] };
      }
    }
  }
}

function* chainsFrom(probe: Probe, links: Link[]): Generator<Link[]> {
  yield links;
  const last = links.at(-1) as Link;
  const depth = links.length - 1 - links.findLastIndex(({ kind }) => kind !== "flow");
  for (const link of probe.about(last.tool).next) {
    if (link.kind === "undo" && last.kind === "undo") continue;
    const { grants, isFlow } = probe.about(link.tool);
    const isTooDeep = isFlow && link.kind === "flow" && depth + 1 >= MAX_DEPTH;
    if (isTooDeep || grants.some((roles) => roles.length === 0)) continue;
    if (links.every(({ tool }) => tool !== link.tool)) yield* chainsFrom(probe, [...links, link]);
  }
}

function whoHas(grants: string[][]): Pick<Way, "roles" | "combined"> {
  const roles = grants.reduce((common, some) => common.filter((role) => some.includes(role)));
  const rest = grants.map((some) => some.filter((role) => !roles.includes(role)));
  const distinct = [...new Map(rest.map((some) => [`${some}`, some])).values()];
  return { roles, combined: distinct.some((some) => some.length === 0) ? [] : distinct };
}

/** Puts made-up users to the gate's own questions. */
class Probe {
  readonly #config: Config;
  readonly #roles: string[];
  readonly #allOn: Present["flags"];
  readonly #known = new Map<string, About>();

  constructor(config: Config) {
    this.#config = config;
    this.#roles = [...new Set([...config.roles.keys(), ADMIN_ROLE])];
    this.#allOn = new Map([...config.flags.keys()].map((flag) => [flag, { enabled: true }]));
  }

  offeredBy(agent: string): string[] {
    const present = { ...this.#asking(this.#roles), session: { id: "", agent } };
    return [...this.#config.tools.keys()].filter((tool) => !whyWithheld(this.#config, present, tool));
  }

  usersOf(agent: string): string[] {
    return this.#rolesThat(({ user }) => mayUseAgent(this.#config, user, agent));
  }

  about(tool: string): About {
    const about = this.#known.get(tool) ?? this.#examine(tool);
    this.#known.set(tool, about);
    return about;
  }

  #examine(name: string): About {
    const { tools } = this.#config;
    const { steps, undo, flag, member } = tools.get(name) as Tool;
    const called = new Set([...everyStep(steps ?? [])].flatMap(([{ call }]) => call ?? []));
    const next = [...called].map((tool): Link => ({ kind: "flow", tool }));
    if (undo) next.push({ kind: "undo", tool: undo.tool });
    return {
      grants: this.#grantsOf(name),
      flags: [flag, member && tools.get(member.group)?.flag].flatMap((one) => one ?? []),
      isFlow: steps !== undefined,
      next: next.filter(({ tool }) => tools.has(tool)),
    };
  }

  #grantsOf(tool: string): string[][] {
    const config = this.#config;
    const specialist = config.tools.get(tool)?.agent;
    if (specialist === undefined) return [this.#rolesThat((present) => !whyNotGranted(config, present, tool))];
    // One role may grant the tool, and another its agent.
    return [this.#rolesThat(({ user }) => isGranted(config, user, "tools", tool)), this.usersOf(specialist)];
  }

  #rolesThat(may: (present: Present) => boolean): string[] {
    return this.#roles.filter((role) => may(this.#asking([role])));
  }

  #asking(roles: string[]): Present {
    const user = { id: "", roles, attributes: {} };
    return { config: this.#config, flags: this.#allOn, vars: {}, user, session: { id: "", agent: "" } };
  }
}
