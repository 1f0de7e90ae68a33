import { type Call, canonicalJson, type Draft, gate, MAX_CALLS_PER_STEP, parseArguments } from "@arreio/core";
import type { ActionOf, Passed } from "../moves.ts";
import { isPlainRead } from "../plan/calls.ts";
import type { Ports } from "../ports/ports.ts";
import { agentOf, loadRules } from "../rules.ts";
import type { ToolOutcome } from "../tool.ts";
import { sendUnlessBroken } from "./send.ts";

type Written = { name: string; arguments: string };

/**
 * Starts a step's leading reads while the model is still writing. It only gets their outcomes ready: once the step has
 * finished, each call is judged and journaled as any other, and takes its outcome from here in place of being sent.
 */
export class ReadAhead {
  readonly #ports: Ports;
  readonly #step: ActionOf<"callModel">;
  readonly #stillDriving: () => boolean;
  readonly #abort = new AbortController();
  readonly #announced: (Written & { id: string })[] = [];
  readonly #sent = new Map<string, Passed & { at: number; outcome: Promise<ToolOutcome> }>();
  #open: boolean;
  #inFlight = 0;
  #judging: Promise<void> | undefined;

  constructor(ports: Ports, step: ActionOf<"callModel">, stillDriving: () => boolean) {
    this.#ports = ports;
    this.#step = step;
    this.#stillDriving = stillDriving;
    this.#open = agentOf(step.rules).reads.early && !step.started.toolsOff;
  }

  announce({ name, arguments: text }: Written): void {
    if (!this.#open || this.#announced.length === MAX_CALLS_PER_STEP) return;
    const id = this.#ports.clock.newId();
    this.#announced.push({ id, name, arguments: text });
    // If the rest of the reply has arrived already, there is nothing to get ahead of.
    this.#judging ??= new Promise((resolve) => this.#ports.clock.soon(resolve));
    this.#judging = this.#judging
      .then(() => this.#start({ id, tool: name, input: {}, ...parseArguments(text) }))
      // The rules could not be read. The driver will try again, and deal with that.
      .catch(() => void this.close());
  }

  /** Starts no more, and says what has been. */
  close(): Draft<"step.finished">["readAhead"] {
    this.#open = false;
    const sent = [...this.#sent.values()].map(({ call, at }) => ({
      callId: call.id,
      tool: call.tool,
      input: call.input,
      at,
    }));
    return sent.length > 0 ? sent : undefined;
  }

  /** The id for the finished reply's next call: the one that it was announced under, if it has not changed since. */
  idOf(part: Written): string {
    const announced = this.#announced.shift();
    return announced?.name === part.name && announced.arguments === part.arguments
      ? announced.id
      : this.#ports.clock.newId();
  }

  /** A call's outcome, if it was sent just as it has now been allowed. */
  take({ call, sendable }: Passed): Promise<ToolOutcome> | undefined {
    const sent = this.#sent.get(call.id);
    this.#sent.delete(call.id);
    return sent && canonicalJson(sent.sendable.scope) === canonicalJson(sendable.scope) ? sent.outcome : undefined;
  }

  discard(): void {
    this.#open = false;
    if (this.#inFlight > 0) this.#abort.abort();
    this.#sent.clear();
  }

  async #start(call: Call): Promise<void> {
    const { run, rules: atStart } = this.#step;
    const tool = atStart.pinned.tools.get(call.tool);
    if (tool && !isPlainRead(tool)) this.close();
    if (!this.#open) return;

    const rules = await loadRules(this.#ports, atStart.session, run);
    const sendable = gate(rules.pinned, rules.present, run, call);
    const { reads, guardrails } = agentOf(rules);
    if (sendable.type === "refused" && guardrails.forbiddenCalls === "deny") return;
    // Those that start early stay a prefix of the step, which keeps the bound when the driver starts the rest.
    if (sendable.type !== "allowed" || this.#inFlight >= reads.parallel || !this.#stillDriving())
      return void this.close();
    if (!this.#open) return;

    this.#inFlight++;
    const outcome = sendUnlessBroken(this.#ports, { run, rules }, call.id, sendable, this.#abort.signal).finally(
      () => this.#inFlight--,
    );
    // If no call takes it, its failure is nobody's.
    outcome.catch(() => {});
    this.#sent.set(call.id, { call, sendable, at: this.#ports.clock.now(), outcome });
    // The next call may be bound to what this one saves.
    if (sendable.tool.save) this.close();
  }
}
