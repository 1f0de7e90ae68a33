import type { Judgement } from "@arreio/contract";
import {
  type Call,
  type Circumstances,
  type Config,
  canonicalJson,
  type Event,
  gate,
  type Present,
  type Run,
  withMembers,
} from "@arreio/core";

/** A call as the gate first met it. */
export interface PastCall {
  run: Run;
  call: Call;
  recorded: Judgement;
  circumstances: Circumstances;
}

/** The call that this event is the gate's first verdict on, if it is one. */
export function firstVerdict(event: Event, run: Run | undefined, untrusted: boolean | undefined): PastCall | undefined {
  if (!run || !("callId" in event)) return undefined;
  if (event.type === "call.nested") {
    const { id, tool, input, rule, status } = event;
    const verdict = status === "denied" || rule === "schema" ? "denied" : "allowed";
    return { run, call: { id, tool, input }, recorded: { verdict, rule }, circumstances: {} };
  }
  const call = run.calls.find(({ id, started, approval }) => id === event.callId && !started && !approval);
  const recorded = call && verdictIn(event);
  const inDoubt = event.type === "approval.requested" && event.afterUnknown;
  return recorded && { run, call, recorded, circumstances: { untrusted, inDoubt } };
}

function verdictIn(event: Event): Judgement | undefined {
  if (event.type === "call.started")
    return event.rule === "flow" ? undefined : { verdict: "allowed", rule: event.rule };
  if (event.type === "approval.requested") return { verdict: "approval", rule: "approval", by: event.by };
  const isRefused = event.type === "call.refused" && !event.rule.startsWith("stop:");
  return isRefused ? { verdict: "denied", rule: event.rule } : undefined;
}

/** What the real gate says of a past call, had `config` been the only one. `pinned` is the one that it ran under. */
export function judge(past: PastCall, config: Config, pinned: Config, facts: Omit<Present, "config">): Judgement {
  const { run, call, circumstances } = past;
  const whole = withMembers(config, run.members);
  const lookupOf = ({ tools }: Config) => canonicalJson(tools.get(call.tool)?.lookup ?? null);
  const asked = lookupOf(whole) === lookupOf(withMembers(pinned, run.members)) ? call : { ...call, lookup: undefined };
  // Whether it is offered is for this config to say.
  const found = gate(whole, { ...facts, config: whole }, { ...run, tools: [call.tool] }, asked, circumstances);
  if (found.type === "approval") return { verdict: "approval", rule: found.rule, by: found.ask.by };
  const verdict = ({ allowed: "allowed", refused: "denied", lookup: "unknown" } as const)[found.type];
  return { verdict, rule: found.rule };
}

export function differ(a: Judgement, b: Judgement): boolean {
  return a.verdict !== b.verdict || `${a.by?.toSorted()}` !== `${b.by?.toSorted()}`;
}
