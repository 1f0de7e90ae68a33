import type { ActionMap, MappedAction } from "@arreio/contract";
import { examine } from "../check.ts";
import { reportFindings } from "../findings.ts";
import { type Outline, print } from "../outline.ts";
import { type Reporting, report } from "../output.ts";
import { approvers, count, duration, joined } from "../words.ts";

export async function map(file: string, options: Reporting & { base?: string }): Promise<void> {
  const examined = await examine(file, options.base);
  const found = examined.map?.();
  if (!found) reportFindings(file, examined, options);
  else if (options.json) report(options, found, []);
  else print([...found.actions.flatMap((action) => [actionOf(action, found), ""]), ...totalsOf(found)]);
}

function actionOf(action: MappedAction, { flags, unstated, complete }: ActionMap): Outline {
  const { tool, type, effect, costOfMistake, ways, entrances, gate, undo } = action;
  const reach = ways.length > 0 ? ways.map((way) => wayOf(way, flags)) : [complete ? "nobody" : "not worked out"];
  return {
    line: `${tool}: ${effect} (${type})`,
    under: [
      ["Mistake", costOfMistake ?? (unstated.includes(tool) && "NOT STATED")],
      ...rows("Reach", reach),
      ...rows("Also from", entrances.map(entranceOf)),
      ...rows("Gate", gateOf(gate)),
      ["Waiver", gate.waived],
      ["Outside", gate.whenUntrusted && `once a session holds text from outside, ${outsideOf(gate.whenUntrusted)}`],
      ["Undo", undo ?? (type === "flow" ? "each of its calls' own" : "none")],
    ],
  };
}

function rows(label: string, texts: string[]): Outline[] {
  return texts.map((text, index) => [index === 0 ? label : "", text]);
}

function wayOf({ agent, links, roles, combined, flags }: MappedAction["ways"][number], on: ActionMap["flags"]): string {
  const together = combined.map((some) => (some.length > 1 ? `(${some.join(" or ")})` : some[0])).join(" with ");
  const chain = links.map(
    ({ kind, tool }) => `${{ tool: "", intent: "intent ", flow: "", undo: "undo " }[kind]}${tool}`,
  );
  const needed = flags.map((flag) => `, with the flag ${flag} (${on[flag] ? "on" : "off"})`).join("");
  return `${joined([...roles, together], ", ")}: ${[`agent ${agent}`, ...chain].join(" → ")}${needed}`;
}

function entranceOf({ kind, name, from, user, to }: MappedAction["entrances"][number]): string {
  const source = from === undefined ? "" : `agent ${from} → `;
  return `${source}${kind} ${name}${user === undefined ? "" : `, as ${user}`} → agent ${to}`;
}

function gateOf({ lookup, allow, approval, once }: MappedAction["gate"]): string[] {
  const rules = [
    lookup && `looks its facts up with ${lookup}`,
    allow && `only if ${allow}`,
    approval && `approved by ${approvers(approval.by)}, within ${duration(approval.timeoutMs)}`,
    approval?.unless && `unless ${approval.unless}`,
    once && `once for each ${once}`,
  ].flatMap((rule) => rule || []);
  return rules.length > 0 ? rules : ["only the right to it"];
}

function outsideOf(rule: NonNullable<MappedAction["gate"]["whenUntrusted"]>): string {
  return "by" in rule ? `${approvers(rule.by)} confirms what would be spared` : `still waived: ${rule.waived}`;
}

function totalsOf({ actions, unstated, reads, complete }: ActionMap): Outline[] {
  const irreversible = actions.filter(({ effect }) => effect === "irreversible").length;
  const waived = actions.filter(({ gate }) => gate.waived).length;
  return [
    `${count(actions.length, "action")}: ${irreversible} irreversible, ${waived} with a waiver.`,
    reads.length > 0 && `Taken to have no effect: ${reads.join(", ")}.`,
    unstated.length > 0 && `Irreversible, with no costOfMistake: ${unstated.join(", ")}.`,
    !complete && "This config has too many ways to list, so some are missing.",
  ];
}
