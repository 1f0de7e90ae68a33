import { type Call, plannedArguments } from "./calls.ts";
import type { Config } from "./config/config.ts";
import { undoables } from "./effects.ts";
import type { Draft, PlannedCall } from "./events.ts";
import { bequest } from "./family.ts";
import type { Run } from "./run.ts";
import { scopeOf } from "./scope.ts";
import type { State } from "./state.ts";
import type { Present } from "./tool-set.ts";
import type { StopReason } from "./words.ts";

/** The stops after which nobody was given an answer, and nobody asked for the stop. */
const FAILURES: StopReason[] = ["failed", "timeout", "budget_exceeded", "no_progress", "prompt_too_long", "blocked"];

/** The input that starts an undo of `run`, if it did anything that can be undone. */
export function undoInput(run: Run, runId: string, by: string, cause?: string): Draft<"input.received"> | undefined {
  const effects = undoables(run.effects);
  if (effects.length === 0 || !run.start) return undefined;
  const undo = { parent: run.id, configVersion: run.start.configVersion, effects, by, cause };
  return {
    type: "input.received",
    runId,
    kind: "undo",
    agent: run.agent,
    user: run.user,
    text: "",
    undo,
    ...bequest(run),
  };
}

export function undoesItself({ start }: Run, { reason, stands }: { reason: StopReason; stands?: true }): boolean {
  return start?.onFailure === "undo" && !stands && FAILURES.includes(reason);
}

/** One call for each effect, the last effect first. */
export function undoCalls(config: Config, present: Present, run: Run, newId: () => string): PlannedCall[] {
  return (run.undo?.effects ?? []).toReversed().flatMap(({ callId, tool, input, result, whole = result, vars }) => {
    const undo = config.tools.get(tool)?.undo;
    if (!undo) return [];
    const scope = {
      ...scopeOf(present, { ...run, vars: vars ?? run.vars }),
      input,
      result: whole,
      call: { id: callId },
    };
    return { id: newId(), tool: undo.tool, undoes: callId, vars, ...plannedArguments(undo.input, scope) };
  });
}

/** The key that keeps an effect from being undone twice. */
export function undoKey(callId: string): string {
  return `undo:${callId}`;
}

/** Whether another undo of the same effect is still under way, or waits for a person to say how it went. */
export function undoIsUnsettled({ runs, approvals }: State, { id, undoes }: Call): boolean {
  if (undoes === undefined) return false;
  const underWay = (other: Call) => other.undoes === undoes && other.id !== id && other.started && !other.outcome;
  return approvals.some((request) => request.undoes === undoes) || runs.some(({ calls }) => calls.some(underWay));
}

/** The key that says that it has been. */
export function undoneKey(callId: string): string {
  return `undone:${callId}`;
}

/** The rule by which a call is passed over. */
export const ALREADY_UNDONE = "undone";

/** The call that an undo stopped at. One that an earlier undo had already made is no failure. */
export function failedUndo({ calls }: Run): Call | undefined {
  return calls.find(({ outcome }) => outcome && outcome.status !== "ok" && outcome.rule !== ALREADY_UNDONE);
}

export function undoReport({ calls, undo }: Run): string {
  const toolsOf = (some: Call[]) =>
    some.map(({ undoes }) => undo?.effects.find(({ callId }) => callId === undoes)?.tool);
  const undone = toolsOf(calls.filter(({ outcome }) => outcome?.status === "ok"));
  const left = toolsOf(calls.filter(({ outcome }) => outcome?.status !== "ok" && outcome?.rule !== ALREADY_UNDONE));
  const lines = [
    undone.length > 0 && `Undone: ${undone.join(", ")}.`,
    left.length > 0 && `Not undone: ${left.join(", ")}.`,
  ];
  return lines.filter(Boolean).join(" ") || "Nothing was undone.";
}
