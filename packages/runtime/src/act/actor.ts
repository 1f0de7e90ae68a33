import type { Draft, ModelFailure, Run } from "@arreio/core";
import { type Action, type ActionOf, hasEffect } from "../moves.ts";
import { sleep } from "../ports/clock.ts";
import type { Ports } from "../ports/ports.ts";
import { classify, summarize } from "./asides.ts";
import { callModel } from "./call-model.ts";
import { discover } from "./discover.ts";
import { readAttachment, recall } from "./gather.ts";
import type { LiveText } from "./live-text.ts";
import type { Recorder } from "./nested-reads.ts";
import { ReadAhead } from "./read-ahead.ts";
import { lookUp, reconcile } from "./related-reads.ts";
import { runCall } from "./run-call.ts";

/** How long staged events wait for the commit that ends their move. Quick reads so cost no commit of their own. */
const LINGER_MS = 300;

const HANDED_OVER: ModelFailure = { kind: "retryable", cause: "handover", message: "The run left this process." };

/** What an actor needs of its driver. */
export interface Director {
  stage(...drafts: Draft[]): void;
  /** Commits what is staged, without waiting. */
  sync(): void;
  record: Recorder;
  stopRequested(run: Run): boolean;
  /** Whether a read may start with no commit to confirm that the session is still this driver's. */
  mayRead(): boolean;
}

/** Performs a driver's actions, one at a time, and stages what comes of each. It decides and commits nothing. */
export class Actor {
  readonly #ports: Ports;
  readonly #director: Director;
  readonly #live: LiveText;
  #readAhead: ReadAhead | undefined;

  constructor(ports: Ports, director: Director, live: LiveText) {
    this.#ports = ports;
    this.#director = director;
    this.#live = live;
  }

  async perform(action: Action, signal: AbortSignal): Promise<void> {
    const ports = this.#ports;
    const { stage } = this.#director;
    if (action.type !== "runCalls") this.rest();
    switch (action.type) {
      case "callModel":
        return this.#callModel(action, signal);
      case "classify":
        return stage(await classify(ports, action, signal));
      case "summarize":
        return stage(await summarize(ports, action, signal));
      case "discover":
        return stage(...(await discover(ports, action, signal)));
      case "readAttachment":
        return stage(...(await readAttachment(ports, action, signal, () => this.#director.stopRequested(action.run))));
      case "recall":
        return stage(await recall(ports, action, signal));
      case "runCalls":
        return this.#runCalls(action, signal);
      case "lookUp":
        return stage(...(await lookUp(ports, action, signal)));
      case "reconcile":
        return stage(...(await reconcile(ports, action, signal)));
      case "pause":
        return sleep(ports.clock, action.until - ports.clock.now(), signal);
    }
  }

  /** Calls off the reads that were started early and that no call has taken. */
  rest(): void {
    this.#readAhead?.discard();
    this.#readAhead = undefined;
  }

  async #callModel(action: ActionOf<"callModel">, signal: AbortSignal): Promise<void> {
    const { stage, stopRequested, mayRead } = this.#director;
    this.#readAhead = new ReadAhead(this.#ports, action, mayRead);
    const [outcome, ...alerts] = await callModel(this.#ports, action, this.#live, this.#readAhead, signal);
    const stopped = outcome.type === "step.finished" && outcome.finish === "stopped";
    if (!stopped || stopRequested(action.run)) return stage(outcome, ...alerts);
    // The next driver starts this step again, but only this one knows what it has cost.
    const { runId, usage, costUsd, readAhead } = outcome;
    stage({ type: "step.failed", runId, usage, costUsd, readAhead, failure: HANDED_OVER });
  }

  async #runCalls(action: ActionOf<"runCalls">, signal: AbortSignal): Promise<void> {
    const { stage, sync, record } = this.#director;
    let callOffLinger: (() => void) | undefined;
    const linger = () => {
      callOffLinger ??= this.#ports.clock.after(LINGER_MS, () => {
        callOffLinger = undefined;
        sync();
      });
    };
    if (!hasEffect(action)) linger();
    if (signal.aborted) this.rest();
    else if (this.#readAhead) signal.addEventListener("abort", () => this.rest());
    const fired = new Set<string>();
    await Promise.all(
      action.calls.map(async (passed) => {
        stage(...(await runCall(this.#ports, action, passed, signal, fired, record, this.#readAhead?.take(passed))));
        linger();
      }),
    );
    callOffLinger?.();
  }
}
