import type { Call } from "./calls.ts";
import { LONGEST_FLOW_WAIT, type Step, type Wait } from "./config/flow.ts";
import { computeArguments, durationMs } from "./config/values.ts";
import { outcomeText } from "./context/results.ts";
import { evaluate, type Scope } from "./expressions.ts";
import type { Json, JsonObject } from "./json.ts";
import { worded } from "./policy.ts";
import type { Run } from "./run.ts";
import type { Stop } from "./stop.ts";
import type { Awaited } from "./words.ts";

/** The rule of a flow's own wait, which is journaled as a call but never meets the gate. */
export const FLOW_WAIT = "flow";

const LONGEST_WAIT_MS = durationMs(LONGEST_FLOW_WAIT);
const MAX_OUTCOME_WAIT_MS = durationMs("72h");
const WITH_OFFSET = /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/;
/** Branches after which the flow ends. */
const DETOURS = ["rejected", "expired"] as const;
type Detour = (typeof DETOURS)[number];

export type FlowMove =
  | { type: "call"; tool: string; input: JsonObject }
  | { type: "wait"; for: Awaited; until: number }
  | { type: "end"; outcome: "done" | Detour; handoff?: string; escalate?: string; close?: string }
  | { type: "fail"; why: string };

/** `path` is where the flow then stands, `kept` the last step's result, and `replies` what it says on the way. */
type Advance = { path: string; kept?: { name: string; result: Json }; replies: string[]; move: FlowMove };

/**
 * Takes a flow from the step that has just ended to the next that needs the outside world. A path such as `2.do.0`
 * is a step's place in the config, so a deploy cannot change what it means.
 */
export function advance(steps: Step[], { flow, calls }: Run, scope: Scope, now: number): Advance {
  const { input = {}, path: from, kept: results = {} } = flow ?? {};
  const advanced: Omit<Advance, "move"> = { path: from ?? "0", replies: [] };
  const [call] = calls;
  if (from !== undefined && call) {
    const step = stepAt(steps, from) as Step;
    const ending = endingOf(call);
    if (ending.type === "ok") {
      advanced.kept = step.as === undefined ? undefined : { name: step.as, result: ending.result };
      advanced.path = following(from);
    } else if (ending.detour && step[ending.detour]) {
      advanced.path = `${from}.${ending.detour}.0`;
    } else {
      return { ...advanced, move: { type: "fail", why: `${step.call ?? "A wait"} did not succeed. ${ending.why}` } };
    }
  }

  const kept = advanced.kept ? { ...results, [advanced.kept.name]: advanced.kept.result } : results;
  try {
    const move = walk(steps, advanced, { ...scope, input, steps: kept }, now);
    return { ...advanced, move };
  } catch (error) {
    const why = `The step at steps.${advanced.path} could not be worked out (${(error as Error).message}).`;
    return { ...advanced, move: { type: "fail", why } };
  }
}

/** It only moves forward, through a list of bounded size. */
function walk(steps: Step[], at: Omit<Advance, "move">, scope: Scope, now: number): FlowMove {
  for (;;) {
    const step = stepAt(steps, at.path);
    const parts = at.path.split(".");
    const outcome = parts.findLast((part): part is Detour => DETOURS.includes(part as Detour)) ?? "done";
    if (!step) {
      if (parts.length === 1 || DETOURS.includes(parts.at(-2) as Detour)) return { type: "end", outcome };
      at.path = following(parts.slice(0, -2).join("."));
    } else if (step.if !== undefined) {
      const holds = evaluate(step.if, scope);
      if (typeof holds !== "boolean") throw new Error("its condition is neither true nor false");
      at.path += holds ? ".do.0" : ".else.0";
    } else if (step.reply !== undefined) {
      at.replies.push(worded(step.reply, scope));
      at.path = following(at.path);
    } else if (step.call !== undefined) {
      return { type: "call", tool: step.call, input: computeArguments(step.input ?? {}, scope) };
    } else if (step.wait) {
      return { type: "wait", ...awaited(step.wait, scope, now) };
    } else if (step.fail !== undefined) {
      return { type: "fail", why: worded(step.fail, scope) };
    } else {
      const escalate = step.escalate && worded(step.escalate, scope);
      return { type: "end", outcome, handoff: step.handoff, close: step.close, escalate };
    }
  }
}

function awaited(wait: Wait, scope: Scope, now: number): { for: Awaited; until: number } {
  if ("signal" in wait)
    return { for: { kind: "signal", name: wait.signal, key: worded(wait.key, scope) }, until: now + wait.timeout };
  if ("for" in wait) return { for: { kind: "timer" }, until: now + wait.for };
  const time = worded(wait.until, scope);
  const until = WITH_OFFSET.test(time) ? Date.parse(time) : Number.NaN;
  if (!(until <= now + LONGEST_WAIT_MS)) throw new Error("until must be a time with its offset, within 90 days");
  return { for: { kind: "timer" }, until };
}

type Ending = { type: "ok"; result: Json } | { type: "failed"; why: string; detour?: Detour };

function endingOf({ outcome, approval, failure }: Call): Ending {
  if (outcome?.status === "unknown") {
    const { status, result = null } = approval?.decision ?? {};
    return status === "approved"
      ? { type: "ok", result }
      : { type: "failed", why: "A person said that it did not happen." };
  }
  if (outcome?.status === "ok" && !outcome.problem) return { type: "ok", result: outcome.result };
  const detour = failure?.timedOut ? "expired" : DETOURS.find((name) => outcome?.rule === `approval.${name}`);
  return { type: "failed", why: outcome ? outcomeText(outcome) : "", detour };
}

/** A flow neither builds on a call that may not have happened, nor undoes around one that may have. It waits to be told. */
export function unsettledOutcome({ calls: [call] }: Run): { id: string; tool: string; until: number } | undefined {
  const { request, decision } = call?.approval ?? {};
  if (request?.kind !== "outcome" || decision) return undefined;
  return { id: request.approvalId, tool: request.tool, until: request.at + MAX_OUTCOME_WAIT_MS };
}

/** Whatever stops a flow while it waits to be told, such as its time running out, leaves what it did standing. */
export function withDoubt(run: Run, stop: Stop): Stop {
  const unsettled = run.kind === "flow" && unsettledOutcome(run);
  if (!unsettled) return stop;
  const error = `Nobody has said whether ${unsettled.tool} happened, so nothing was undone. Do not repeat it.`;
  return { ...stop, error, stands: true };
}

function stepAt(steps: Step[], path: string): Step | undefined {
  return path.split(".").reduce<unknown>((node, key) => (node as Record<string, unknown> | undefined)?.[key], steps) as
    | Step
    | undefined;
}

function following(path: string): string {
  return path.replace(/\d+$/, (index) => `${Number(index) + 1}`);
}
