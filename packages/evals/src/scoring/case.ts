import type { EvalCase } from "@arreio/contract";
import { SessionClosed, type Stage } from "@arreio/runtime";
import { turnsOf } from "../cases.ts";
import { SCRIPTED } from "../observe.ts";
import { Rehearsal, Stalled } from "../rehearsal/rehearsal.ts";
import { type Played, type Scored, scored } from "./scored.ts";

export async function scoreCase(stage: Stage, evalCase: EvalCase, signal: AbortSignal): Promise<Scored> {
  const rehearsal = new Rehearsal(stage, evalCase);
  signal.addEventListener("abort", () => rehearsal.stop());
  const played: Played[] = [];
  const unplayed: string[] = [];
  try {
    for (const turn of turnsOf(evalCase)) {
      signal.throwIfAborted();
      played.push({ say: turn.say, expect: turn.expect, seen: await rehearsal.play(turn) });
    }
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof SessionClosed || error instanceof Stalled)) throw error;
    unplayed.push(`turn ${played.length + 1}: ${error.message || "The session had been closed."}`);
  }

  const result = scored(played, { isNumbered: evalCase.turns !== undefined });
  const failures = [...result.failures, ...unplayed];
  const notes = [...rehearsal.unstubbed].map((tool) => `No stub fits a call of ${tool}, so that failed.`);
  // By the config too, since a turn that stalled was not observed, and a router or a reranker takes no step.
  const scripted =
    result.score.scripted || [...stage.tenant.config.models.values()].some(({ name }) => SCRIPTED.test(name));
  return { ...result, score: { ...result.score, scripted }, passed: failures.length === 0, failures, notes };
}
