import type { Call, Outcome, Run, State } from "@arreio/core";
import type { Batch } from "./batch.ts";
import { endCall } from "./plan/end-call.ts";
import type { Rules } from "./rules.ts";

/** No run of the session waits for a client's result of this call. */
export class NotAwaited extends Error {}

export function awaitedCall({ runs }: Pick<State, "runs">, callId: string): { run: Run; call: Call } {
  for (const run of runs) {
    const call = run.calls.find(({ id, wait }) => id === callId && wait?.for.kind === "client");
    if (call) return { run, call };
  }
  throw new NotAwaited();
}

/** `rules` are those of the run that has the call, if any has. */
export function takeResult(batch: Batch, rules: Rules | undefined, callId: string, outcome: Outcome): void {
  const { run, call } = awaitedCall(batch.state, callId);
  if (run.id !== rules?.runId) throw new NotAwaited();
  batch.add(endCall(rules, run, call, outcome));
  batch.wake(run.id);
}
