import { type Call, type Draft, gate, isUntrusted, type JsonObject } from "@arreio/core";
import { forbiddenAddress, forbiddenCall } from "../alerts.ts";
import type { Action } from "../moves.ts";
import type { Ports } from "../ports/ports.ts";
import { agentOf, loadRules } from "../rules.ts";
import type { Reading } from "../tool.ts";
import { fitsAsInput, gatedRead } from "./gated-read.ts";

const MAX_NESTED_READS = 100;
const MAX_NAME_CHARS = 64;

/** Commits events at once, and says whether that worked. */
export type Recorder = (...drafts: Draft[]) => Promise<boolean>;

/**
 * The reads that one attempt of a call makes by itself. Each is judged by the rules of its own moment, and is in the
 * journal before the call sees its result: whatever the call then keeps of it, no crash can hide where it came from.
 */
export class NestedReads {
  readonly #ports: Ports;
  readonly #action: Action;
  readonly #parent: Call;
  readonly #record: Recorder;
  readonly #abort = new AbortController();
  /** Each read starts when the one that is `reads.parallel` before it has ended. */
  readonly #made: Promise<unknown>[] = [];

  constructor(ports: Ports, action: Action, parent: Call, record: Recorder) {
    this.#ports = ports;
    this.#action = action;
    this.#parent = parent;
    this.#record = record;
  }

  readonly read = async (tool: string, input: JsonObject, stopping: AbortSignal): Promise<Reading> => {
    if (this.#made.length === MAX_NESTED_READS)
      return { status: "denied", result: `One call may make at most ${MAX_NESTED_READS} reads.` };
    const signal = AbortSignal.any([stopping, this.#abort.signal]);
    const turn = Promise.resolve(this.#made.at(-agentOf(this.#action.rules).reads.parallel));
    const reading = turn.then(() => this.#make({ id: this.#ports.clock.newId(), tool, input }, signal));
    this.#made.push(reading.catch(() => {}));
    return reading;
  };

  /** Stops the reads that are still under way, and waits until they are journaled. */
  async close(): Promise<void> {
    if (this.#made.length > 0) this.#abort.abort();
    await Promise.all(this.#made);
  }

  async #make(call: Call, signal: AbortSignal): Promise<Reading> {
    const { run } = this.#action;
    if (signal.aborted) return { status: "error", result: "The call was stopped before it left." };
    const rules = await loadRules(this.#ports, this.#action.rules.session, run);
    const { pinned, present } = rules;
    const judge = (asked: Call) => gate(pinned, present, run, asked);
    const { status, result, rule, sent, outcome } = await gatedRead(this.#ports, { run, rules }, call, judge, signal);

    const alerts = outcome ? forbiddenAddress(rules, call.tool, outcome) : [];
    if (rule === "offered" && pinned.tools.has(call.tool)) alerts.push(...forbiddenCall(rules, "tool", call.tool));
    if (alerts.some(({ type }) => type === "stop.requested")) this.#abort.abort();
    const isRecorded = await this.#record(
      {
        type: "call.nested",
        runId: run.id,
        callId: this.#parent.id,
        id: call.id,
        tool: call.tool.slice(0, MAX_NAME_CHARS),
        show: sent?.tool.show || undefined,
        input: sent?.input ?? (fitsAsInput(call.input) ? call.input : {}),
        bound: sent && Object.keys(sent.bound).length > 0 ? sent.bound : undefined,
        rule,
        status,
        untrusted: (sent && isUntrusted(call.tool, pinned, present.config)) || undefined,
        costUsd: outcome?.type === "ok" ? outcome.costUsd : undefined,
      },
      ...alerts,
    );
    return isRecorded ? { status, result } : { status: "error", result: "The call was stopped." };
  }
}
