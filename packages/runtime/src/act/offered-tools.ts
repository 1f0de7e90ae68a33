import { type Tool, whyWithheld, withMembers } from "@arreio/core";
import type { Ports } from "../ports/ports.ts";
import type { Rules } from "../rules.ts";
import { discover } from "./discover.ts";

/** Every tool that is known now: those that a run would have, and why it would lack each of the rest. */
export async function offeredTools(ports: Ports, rules: Rules, signal: AbortSignal) {
  const { pinned, present } = rules;
  const groups = [...pinned.groups.keys()].filter((name) => !whyWithheld(pinned, present, name));
  const drafts = await discover(ports, { rules, groups, known: [] }, signal);
  const found = drafts.find((draft) => draft.type === "tools.discovered");

  const config = withMembers(pinned, found?.members);
  const known = [...config.tools.values()].map((tool) => ({ tool, reason: whyWithheld(config, present, tool.name) }));
  const isThere = ({ name, member, members }: Tool) => !(member || members) || found?.tools.includes(name);
  return {
    tools: known.flatMap(({ tool, reason }) => (!reason && isThere(tool) ? tool : [])),
    withheld: known.flatMap(({ tool, reason }) => (reason ? { name: tool.name, reason } : [])),
    unavailable: found?.unavailable,
  };
}
