import { whenUntrusted } from "../approvals.ts";
import { type Config, canBeSpared, gatingOf, type Tool, withMembers } from "../config/config.ts";
import { type Entrance, leadingTo, passagesOf } from "./entrances.ts";
import { type Way, waysOf } from "./ways.ts";

/** Flows that call flows multiply them. */
export const MAX_WAYS = 20_000;

/** Stands for each tool that a group's server has and the config does not name. */
const UNNAMED = "(any other)";

/**
 * Every action that a config can cause. Of the tools that the server provides, which are those that `isOwn` denies, it
 * has only the ones within reach. `outer` is the entrances that capabilities add.
 */
export function mapOf(written: Config, isOwn: (tool: Tool) => boolean, outer: Entrance[]) {
  const unnamed = [...written.groups.keys()].map((group) => ({ group, name: UNNAMED, description: "", input: {} }));
  const config = withMembers(written, unnamed);
  const ways: Way[] = [];
  for (const way of waysOf(config)) if (ways.push(way) > MAX_WAYS) break;
  const entrances = [...outer, ...passagesOf(config, ways)];

  const waysTo = new Map([...config.tools.keys()].map((name) => [name, [] as Way[]]));
  for (const way of ways) waysTo.get(way.links.at(-1)?.tool ?? "")?.push(way);
  const tools = [...config.tools.values()].filter(
    (tool) => !config.groups.has(tool.name) && (isOwn(tool) || waysTo.get(tool.name)?.length),
  );
  const shown = (name: string) => {
    const member = config.tools.get(name)?.member;
    return member?.name === UNNAMED ? `${member.group}__*` : name;
  };

  const actions = (["irreversible", "reversible"] as const).flatMap((effect) =>
    tools
      .filter((tool) => tool.effect === effect)
      .map((tool) => {
        const own = waysTo.get(tool.name) ?? [];
        const agents = own.map(({ agent }) => agent);
        return {
          tool: shown(tool.name),
          type: tool.type,
          effect,
          costOfMistake: tool.costOfMistake,
          ways: own.map((way) => ({ ...way, links: way.links.map((link) => ({ ...link, tool: shown(link.tool) })) })),
          entrances: leadingTo(agents, entrances),
          gate: gateOf(tool),
          undo: tool.undo?.tool,
        };
      }),
  );
  return {
    version: config.version,
    actions,
    unstated: actions.flatMap(({ tool, effect, costOfMistake }) =>
      effect === "irreversible" && !costOfMistake ? tool : [],
    ),
    reads: tools.flatMap((tool) => (tool.effect === "read" && isOwn(tool) ? shown(tool.name) : [])),
    flags: Object.fromEntries(config.flags),
    complete: ways.length <= MAX_WAYS,
  };
}

function gateOf(tool: Tool) {
  const { allow, lookup, once, approval } = tool;
  const gating = gatingOf(tool);
  const confirming = whenUntrusted(tool);
  const optOut = canBeSpared(tool) ? waiverOf(approval?.whenUntrusted) : undefined;
  return {
    allow,
    lookup: lookup?.tool,
    approval: gating && { by: gating.by, timeoutMs: gating.timeout, unless: gating.unless },
    ...waiverOf(approval),
    once,
    whenUntrusted: confirming ? { by: confirming.by } : optOut,
  };
}

function waiverOf(rule: { waived: string } | { by: string[] } | undefined): { waived: string } | undefined {
  return rule && "waived" in rule ? { waived: rule.waived } : undefined;
}
