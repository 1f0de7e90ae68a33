import type { Judgement } from "@arreio/contract";
import {
  ALREADY_UNDONE,
  type Call,
  type Circumstances,
  type Config,
  canonicalJson,
  type Event,
  FLOW_WAIT,
  gate,
  isImmediateRead,
  isUntrusted,
  type Present,
  type Run,
  withMembers,
} from "@arreio/core";
import { wasRefused } from "@arreio/runtime";

/** A call as the gate first met it. */
export interface PastCall {
  run: Run;
  call: Call;
  recorded: Judgement;
  circumstances: Circumstances;
  /** Code made it, and so it could neither have an effect nor wait. */
  isNested?: true;
}

/** The call that this event is the gate's first verdict on, if it is one. */
export function firstVerdict(event: Event, run: Run | undefined, untrusted: boolean | undefined): PastCall | undefined {
  if (!run || !("callId" in event)) return undefined;
  if (event.type === "call.nested") {
    const { id, tool, input, rule } = event;
    const verdict = wasRefused(event) ? "denied" : "allowed";
    return { run, call: { id, tool, input }, recorded: { verdict, rule }, circumstances: {}, isNested: true };
  }
  const call = run.calls.find(({ id, started, approval }) => id === event.callId && !started && !approval);
  const recorded = call && verdictIn(event);
  const inDoubt = event.type === "approval.requested" && event.afterUnknown;
  return recorded && { run, call, recorded, circumstances: { untrusted, inDoubt } };
}

function verdictIn(event: Event): Judgement | undefined {
  if (event.type === "call.started")
    return event.rule === FLOW_WAIT ? undefined : { verdict: "allowed", rule: event.rule };
  if (event.type === "approval.requested") return { verdict: "approval", rule: "approval", by: event.by };
  const isRefused = event.type === "call.refused" && !event.rule.startsWith("stop:");
  return isRefused ? { verdict: "denied", rule: event.rule } : undefined;
}

/** What the real gate says of a past call, had `config` been the only one. `pinned` is the one that it ran under. */
export function judge(past: PastCall, config: Config, pinned: Config, facts: Omit<Present, "config">): Judgement {
  const { run, call, recorded, circumstances, isNested } = past;
  const whole = withMembers(config, run.members);
  const [tool, then] = [whole, withMembers(pinned, run.members)].map(({ tools }) => tools.get(call.tool));
  const isSame = (key: "lookup" | "once") => canonicalJson(tool?.[key] ?? null) === canonicalJson(then?.[key] ?? null);
  // Whether it is offered is for this config to say.
  const ask = (lookup: Call["lookup"]) =>
    gate(whole, { ...facts, config: whole }, { ...run, tools: [call.tool] }, { ...call, lookup }, circumstances);
  // The lookup has rules of its own to pass, before the facts of then can stand in for it.
  const first = ask(undefined);
  const found = first.type === "lookup" && isSame("lookup") ? ask(call.lookup) : first;

  const { type, rule } = found;
  if (type === "refused") return { verdict: "denied", rule };
  if (isNested && tool && !isImmediateRead(tool)) return { verdict: "denied", rule: "effect" };
  if (type === "lookup") return { verdict: "unknown", rule };
  // These came from the ledger, which the gate does not see.
  if (recorded.rule === ALREADY_UNDONE) return recorded;
  if (recorded.rule === "once" && tool?.once) return isSame("once") ? recorded : { verdict: "unknown", rule: "once" };
  if (type === "allowed") return { verdict: "allowed", rule };
  return isNested ? { verdict: "denied", rule } : { verdict: "approval", rule, by: found.ask.by };
}

/** Whether this event would have brought text from outside into its session, under `config`. */
export function bringsOutside(event: Event, config: Config): boolean {
  if (event.type === "call.nested") return !wasRefused(event) && isUntrusted(event.tool, config);
  if (event.type !== "call.finished") return event.type === "attachment.read";
  const reconcile = config.tools.get(event.tool)?.reconcile?.tool;
  return [event.tool, ...(reconcile ? [reconcile] : [])].some((tool) => isUntrusted(tool, config));
}

export function differ(a: Judgement, b: Judgement): boolean {
  return a.verdict !== b.verdict || `${a.by?.toSorted()}` !== `${b.by?.toSorted()}`;
}
