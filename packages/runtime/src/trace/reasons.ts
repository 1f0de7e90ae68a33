import type { TraceEntry } from "@arreio/contract";
import { gatingOf, type ToolSpec } from "@arreio/core";

const FIXED: Record<string, string> = {
  role: "None of the user's roles grants it.",
  agent: "The agent does not list it.",
  offered: "It was not among the run's tools.",
  schema: "Its arguments do not fit its input.",
  intent: "The model picked more than one intent.",
  budget: "The run had reached a limit.",
  repeat: "The run had made this very call twice.",
  lookup: "The facts that its conditions need could not be read.",
  error: "Its check failed, which denies.",
  flow: "It is a flow's own wait.",
  onStart: "It is one of the agent's onStart reads.",
  "approval.rejected": "Its approval was rejected.",
  "approval.expired": "Nobody decided its approval in time.",
};

/** A rule of the gate in words. `tool` is as the run pinned it, though a later config's rules held too. */
export function whyAllowed(rule: string, tool: ToolSpec | undefined): string {
  const { approval, allow } = tool ?? {};
  if (rule === "allow") return `Its condition held: ${allow}`;
  if (rule === "approval.unless") return `It needed no approval, as this held: ${gatingOf(tool)?.unless}`;
  if (rule === "approval.waived" && approval && "waived" in approval) return `Approval is waived: ${approval.waived}`;
  return rule === "role" ? "A role of the user's grants it." : (FIXED[rule] ?? rule);
}

/** The rules whose explanations quote the config. */
const QUOTED = ["allow", "flag", "once"];

/** The journal does not say which config refused. `supersededAt` is when the one after the run's own was applied. */
export function allowingForLater(entry: TraceEntry, supersededAt: number): TraceEntry {
  const isQuoted = entry.type === "call" && entry.verdict === "denied" && QUOTED.includes(entry.rule);
  if (!isQuoted || Date.parse(entry.at) < supersededAt) return entry;
  return { ...entry, why: `A later config held by then too, and may have refused it. If not: ${entry.why}` };
}

export function whyAsked(tool: ToolSpec | undefined, asked: { afterUnknown?: true; afterUntrusted?: true }): string {
  if (asked.afterUnknown) return "An earlier call of it, for this user, has an unknown outcome.";
  if (asked.afterUntrusted) return "The session holds text from outside, so nothing spares it.";
  const gating = gatingOf(tool);
  if (!gating) return "A config that came after the run's start asks for an approval.";
  return gating.unless === undefined ? "It always needs an approval." : `This did not hold: ${gating.unless}`;
}

export function whyRefused(rule: string, tool: ToolSpec | undefined, message: unknown): string {
  if (rule === "allow" && tool?.allow !== undefined) return `Its condition did not hold: ${tool.allow}`;
  if (rule === "flag" && tool?.flag !== undefined) return `The flag ${tool.flag} is off for this user.`;
  if (rule === "once" && tool?.once !== undefined)
    return `Another call had been sent, and may have been carried out, for this value of ${tool.once}`;
  if (rule === "role" && tool?.agent !== undefined)
    return `The user's roles do not grant both it and the agent ${tool.agent}.`;
  return FIXED[rule] ?? `${message}`;
}
