import { findRun } from "@arreio/core";
import type { Batch } from "./batch.ts";
import { endCall } from "./plan/end-call.ts";
import type { Signal, Waiter } from "./ports/ledger.ts";
import type { Rules } from "./rules.ts";

export { topicOf, topicOfCredential } from "./topics.ts";

/** The call stopped waiting before the signal reached it, and the signal is still to be placed. */
export class NotWaiting extends Error {}

export function deliver(batch: Batch, rules: Rules, { runId, callId }: Waiter, { outcome }: Signal): void {
  const run = findRun(batch.state, runId);
  const call = run?.calls.find(({ id }) => id === callId);
  // A run that is being stopped would swallow a signal. A callback is its call's own, and settles it.
  if (!run || !call?.wait || (run.stopRequested && call.wait.for.kind === "signal")) throw new NotWaiting();
  batch.add(endCall(rules, run, call, outcome));
  batch.wake(runId);
}
