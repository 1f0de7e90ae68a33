import type { Config } from "../config/config.ts";
import { everyStep } from "../config/flow.ts";
import type { Way } from "./ways.ts";

export const ENTRANCE_KINDS = ["delegate", "handoff", "schedule", "channel"] as const;

/** How work comes to the agent `to`, other than in a session that a user opens with it. */
export interface Entrance {
  kind: (typeof ENTRANCE_KINDS)[number];
  name: string;
  from?: string;
  user?: string;
  to: string;
}

/** The hand-offs and delegations at the ends of these ways. */
export function passagesOf({ tools }: Config, ways: Way[]): Entrance[] {
  const ends = ways.map(({ agent, links }) => ({ from: agent, name: links.at(-1)?.tool ?? "" }));
  return [...new Map(ends.map((end) => [`${end.from}/${end.name}`, end])).values()].flatMap(({ from, name }) => {
    const { type, agent, steps = [] } = tools.get(name) ?? {};
    const kind = type === "delegate" ? type : "handoff";
    const targets = new Set([agent, ...[...everyStep(steps)].map(([{ handoff }]) => handoff)]);
    return [...targets].flatMap((to): Entrance[] =>
      to === undefined || to === from ? [] : [{ kind, name, from, to }],
    );
  });
}

/** Those that lead to any of `agents`, however many others lie between. */
export function leadingTo(agents: string[], entrances: Entrance[]): Entrance[] {
  const reached = new Set(agents);
  for (const agent of reached) {
    for (const { from, to } of entrances) if (to === agent && from !== undefined) reached.add(from);
  }
  return entrances.filter(({ to }) => reached.has(to));
}
