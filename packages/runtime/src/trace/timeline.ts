import type { TraceCall, TraceEntry, TraceStep } from "@arreio/contract";
import { type Config, callsOf, type Event, textOf } from "@arreio/core";
import { isWaitingOutside } from "../view/public-events.ts";
import { type CallEvent, changeOf, nestedCall, newCall } from "./calls.ts";
import { noteOf } from "./notes.ts";
import { begun, lasted } from "./timing.ts";

const OWN_MODEL = "It is the agent's own model.";
const CUT_OFF = "The run left its process before the model had answered.";

/** One run's steps, calls, waits and recoveries, in order. Its events may start anywhere in the run. */
export function timelineOf(events: readonly Event[], config: Config | undefined): TraceEntry[] {
  const timeline = new Timeline(config);
  for (const event of events) timeline.read(event);
  return timeline.entries;
}

export function waitedMs(entries: readonly TraceEntry[]): number {
  return entries.reduce((sum, entry) => sum + (entry.type === "wait" ? (entry.ms ?? 0) : 0), 0);
}

class Timeline {
  readonly entries: TraceEntry[] = [];
  readonly #config: Config | undefined;
  readonly #calls = new Map<string, TraceCall>();
  /** When each read left that did so while the model was still writing. */
  readonly #sentEarly = new Map<string, number>();
  #step: TraceStep | undefined;
  #wait: Extract<TraceEntry, { type: "wait" }> | undefined;
  #whyThisModel = OWN_MODEL;

  constructor(config: Config | undefined) {
    this.#config = config;
  }

  read(event: Event): void {
    if (event.type.startsWith("run.")) this.#moveRun(event);
    if (event.type === "call.nested") this.entries.push(nestedCall(event, this.#config));
    else if ("callId" in event) this.#moveCall(event);
    else if (event.type.startsWith("step.")) this.#moveStep(event);
    else if (event.type === "calls.planned") this.#plan(event.calls, event.at);
    else if (event.type === "recovery.attempted" && event.models)
      this.#whyThisModel = `It is the fallback of ${event.models.from}, after: ${event.cause}`;
    const note = noteOf(event);
    if (note) this.entries.push(note);
  }

  #moveRun(event: Event): void {
    if (this.#wait) this.#wait.ms = lasted(this.#wait, event.at);
    this.#wait = undefined;
    if (event.type === "run.waiting" && isWaitingOutside(event)) {
      this.#wait = { type: "wait", ...begun(event.at), for: event.for };
      this.entries.push(this.#wait);
    }
    if (event.type === "run.routed") this.#whyThisModel = `Routed to ${event.tier} by ${event.by}: ${event.why}`;
    if (event.type === "run.handedOff") this.#whyThisModel = OWN_MODEL;
    if (this.#step?.ms === null) Object.assign(this.#step, { ms: lasted(this.#step, event.at), failure: CUT_OFF });
  }

  #moveStep(event: Event): void {
    const last = this.#step;
    if (event.type === "step.started") {
      const { step, provider, model, hash } = event;
      const attempt = last?.step === step ? last.attempt + 1 : 1;
      this.#step = { type: "step", ...begun(event.at), step, attempt, provider, model, why: this.#whyThisModel, hash };
      this.entries.push(this.#step);
    }
    if (!last || (event.type !== "step.finished" && event.type !== "step.failed")) return;
    Object.assign(last, { ms: lasted(last, event.at), usage: event.usage, costUsd: event.costUsd });
    for (const { callId, at } of event.readAhead ?? []) this.#sentEarly.set(callId, at);
    if (event.type === "step.failed") last.failure = event.failure.message;
    else {
      Object.assign(last, { text: textOf(event.parts), reasoning: textOf(event.parts, "reasoning") || undefined });
      this.#plan(callsOf(event), event.at);
    }
  }

  #plan(calls: readonly Pick<TraceCall & { id: string }, "id" | "tool" | "input">[], at: number): void {
    for (const { id, tool, input } of calls) Object.assign(this.#callOf(id, at), { tool, input });
  }

  #moveCall(event: CallEvent): void {
    const call = this.#callOf(event.callId, event.at);
    const at = (event.type === "call.started" && this.#sentEarly.get(event.callId)) || event.at;
    Object.assign(call, changeOf(call, { ...event, at }, this.#config));
  }

  #callOf(callId: string, at: number): TraceCall {
    const known = this.#calls.get(callId);
    if (known) return known;
    const call = newCall(callId, at);
    this.#calls.set(callId, call);
    this.entries.push(call);
    return call;
  }
}
