import {
  type Call,
  type Draft,
  findRun,
  type Given,
  gateOutside,
  type JournalEvent,
  type JsonObject,
  newRun,
  undoInput,
} from "@arreio/core";
import { gatedRead } from "./act/gated-read.ts";
import { offeredTools } from "./act/offered-tools.ts";
import type { Batch } from "./batch.ts";
import { takeResult } from "./client-calls.ts";
import { giveCredentials } from "./credentials.ts";
import { setContext } from "./given.ts";
import { Host } from "./host.ts";
import { addInput, type Input, roomFor, screenInput } from "./inputs.ts";
import { cancel, decide, type Ruling, wakeDue } from "./interventions.ts";
import { readRun } from "./past.ts";
import { applyPolicy, arm, close } from "./plan/policy.ts";
import { Gone, type Receipt, type SessionRef, type TenantRef } from "./ports/journal.ts";
import type { SealedCredential, Signal } from "./ports/ledger.ts";
import type { Ports } from "./ports/ports.ts";
import { loadRules } from "./rules.ts";
import { deliver, NotWaiting } from "./signals.ts";
import { handBack, type Said, say, takeOver } from "./staff.ts";
import type { Reading } from "./tool.ts";

/** Waiters that a signal may find to have just stopped waiting, before it is kept for the next. */
const MAX_MISSED_WAITERS = 100;

/** Where an input went: its run, and its own `seq`. */
export interface Placed {
  runId: string;
  seq: number;
}

export interface Accepted extends Placed {
  /** What was committed with the input, if this process drives the session, so that nothing can happen in it unannounced. */
  known?: JournalEvent[];
}

/**
 * What a job holds. `replaces` is the dead driver that it takes over from, `due` the time of a timer, and `run` one
 * for which a signal has been kept.
 */
export interface WakeUp {
  session: SessionRef;
  replaces?: string;
  due?: number;
  run?: string;
  /** Set for a timer of the session's policy. */
  silentSince?: number;
}

/** Whose a session is, and the agent that it was opened with. */
export type Owner = { agent: string; user: string };

/** A receipt's `result` for an input. */
function formatPlaced({ runId, seq }: Placed): string {
  return `${runId}@${seq}`;
}

export function parsePlaced(result: string): Placed {
  const [runId = "", seq] = result.split("@");
  return { runId, seq: Number(seq) };
}

/** Every way in to a session. Each commits its events together with the wake-up that will act on them. */
export class Runtime {
  readonly host: Host;
  readonly #ports: Ports;

  constructor(ports: Ports) {
    this.#ports = ports;
    this.host = new Host(ports);
  }

  /** Unless `background`, an idle session is driven here, and its run starts in the same commit. */
  async accept(
    session: SessionRef,
    input: Input,
    options: { background: boolean; receipt?: Receipt },
  ): Promise<Accepted> {
    const drive = !options.background && !this.host.draining;
    const { runId: id, agent, user } = input;
    const rules = await loadRules(this.#ports, session, { id, agent, user });
    // Where it will most likely go, which spares writing the receipt twice.
    const likely = formatPlaced({ runId: id, seq: this.host.lastSeen(session) + 1 });
    const receipt = options.receipt && { ...options.receipt, result: likely };
    const { result, written, done } = await this.host.write(
      session,
      { drive, caps: rules.present.caps, rules, receipt, toReceipt: formatPlaced },
      async (batch) => {
        const screened = screenInput(rules, batch.state, input);
        const placed = addInput(batch, screened);
        // Its run has ended already, and no driver will see to what follows.
        if (screened.blocked) arm(batch, rules);
        else if (input.credentials?.length) await giveCredentials(batch, placed.runId, input.credentials);
        return placed;
      },
    );
    return { ...result, known: done && written };
  }

  /** Queues an undo of an ended run whose input is at `firstSeq`. Nothing, if it did nothing that can be undone. */
  async undo(
    session: SessionRef,
    { runId, firstSeq, by, traceparent }: { runId: string; firstSeq: number; by: string; traceparent?: string },
    { background, receipt }: { background: boolean; receipt?: Receipt },
  ): Promise<Placed | undefined> {
    const input = undoInput(
      await readRun(this.#ports.journal, session, runId, firstSeq),
      this.#ports.clock.newId(),
      by,
    );
    if (!input) return undefined;
    const { caps } = await this.#ports.rulebook.check(session.tenant);
    const { result } = await this.host.write(
      session,
      { drive: !background && !this.host.draining, caps, receipt, toReceipt: formatPlaced },
      (batch) => {
        batch.add(roomFor(batch, { ...input, traceparent }));
        return { runId: input.runId, seq: batch.seq };
      },
    );
    return result;
  }

  /** For the runs that come after. */
  async setContext(session: SessionRef, owner: Owner, given: Given): Promise<void> {
    const { present } = await this.#rulesOutsideRuns(session, owner);
    await this.host.write(session, {}, (batch) => setContext(batch, present.config.agents.get(owner.agent), given));
  }

  /** Throws `RunEnded` if it is too late. */
  async giveCredentials(session: SessionRef, runId: string, credentials: SealedCredential[]): Promise<void> {
    await this.host.write(session, {}, (batch) => giveCredentials(batch, runId, credentials));
  }

  /** Does nothing to a run that has ended. */
  async cancel(session: SessionRef, runId: string, firstSeq: number, actor: string): Promise<void> {
    const rules = await loadRules(this.#ports, session, await readRun(this.#ports.journal, session, runId, firstSeq));
    await this.host.write(session, {}, (batch) => cancel(batch, rules, actor));
  }

  /** Tells the user something, with no run. Returns the message's `seq`, as does the receipt. `by` is for the audit log. */
  say(
    session: SessionRef,
    { by, from = "platform", ...said }: Omit<Said, "from"> & { from?: Said["from"]; by: string },
    receipt?: Receipt,
  ): Promise<number> {
    return this.#intervene(
      session,
      said,
      { actor: by, action: "session.message" },
      (batch) => say(batch, { ...said, from }),
      receipt,
    );
  }

  /** The agent keeps quiet until the session is handed back. */
  takeOver(session: SessionRef, owner: Owner, actor: string): Promise<number> {
    return this.#intervene(session, owner, { actor, action: "session.takeover" }, takeOver);
  }

  handBack(session: SessionRef, owner: Owner, actor: string, note?: string): Promise<number> {
    return this.#intervene(session, owner, { actor, action: "session.handback" }, (batch) => handBack(batch, note));
  }

  /** The first reason stands. */
  async close(
    session: SessionRef,
    { reason, by, from = "platform" }: { reason: string; by: string; from?: Draft<"session.closed">["from"] },
  ): Promise<void> {
    await this.host.write(session, {}, (batch) => {
      if (batch.state.session.status === "closed") return;
      batch.audit = { actor: by, action: "session.close" };
      close(batch, reason, from);
    });
  }

  async failDelivery(
    session: SessionRef,
    {
      runId = this.#ports.clock.newId(),
      ...failure
    }: { channel: string; code: string; reason: string; runId?: string },
    receipt?: Receipt,
  ): Promise<void> {
    await this.host.write(session, { receipt }, (batch) => batch.add({ type: "delivery.failed", runId, ...failure }));
  }

  /** The first ruling wins, and any other throws `AlreadySettled`. */
  async decide(session: SessionRef, ruling: Ruling, receipt?: Receipt): Promise<void> {
    await this.host.write(session, { receipt }, (batch) => decide(batch, ruling));
  }

  /** Gives a signal to the call that has waited longest, and returns its run; or keeps it for the next to wait. */
  async signal(tenant: TenantRef, signal: Signal, receipt?: Receipt): Promise<string | undefined> {
    const missed: string[] = [];
    while (missed.length < MAX_MISSED_WAITERS) {
      const waiter = await this.#ports.journal.offer(tenant, signal, missed, receipt);
      if (!waiter) return undefined;
      try {
        const options = { receipt, toReceipt: () => waiter.runId };
        const session = { tenant, id: waiter.sessionId };
        const run = findRun(await this.host.read(session), waiter.runId);
        if (!run) throw new NotWaiting();
        const rules = await loadRules(this.#ports, session, run);
        await this.host.write(session, options, (batch) => deliver(batch, rules, waiter, signal));
        return waiter.runId;
      } catch (error) {
        if (!(error instanceof NotWaiting || error instanceof Gone)) throw error;
        missed.push(waiter.callId);
      }
    }
    throw new Error(`${MAX_MISSED_WAITERS} calls stopped waiting while one signal was being placed.`);
  }

  /** Gives a client's call its outcome. The first wins, and any other throws `NotAwaited`. */
  async report(session: SessionRef, callId: string, outcome: Signal["outcome"], receipt?: Receipt): Promise<void> {
    const state = await this.host.read(session);
    const run = state.runs.find(({ calls }) => calls.some(({ id }) => id === callId));
    const rules = run && (await loadRules(this.#ports, session, run));
    // Even with no such call the write is made, since its receipt may show that this is a repeat.
    await this.host.write(session, { receipt }, (batch) => takeResult(batch, rules, callId, outcome));
  }

  /** A read for a user, outside any run. It passes the gate, and is in no journal. */
  async read(
    session: SessionRef,
    { user, agent, tool, input }: { user: string; agent: string; tool: string; input: JsonObject },
    signal: AbortSignal,
  ): Promise<Reading> {
    const ports = this.#ports;
    const id = ports.clock.newId();
    const run = newRun({ type: "input.received", runId: id, kind: "agent", agent, user, text: "", at: 0 });
    const rules = await loadRules(ports, session, run);
    const judge = (call: Call) => gateOutside(rules.present, call);
    const { status, result } = await gatedRead(ports, { run, rules }, { id, tool, input }, judge, signal);
    return { status, result };
  }

  /** The tools that a run would have now. It asks their servers, as a run does. */
  async tools(session: SessionRef, owner: Owner, signal: AbortSignal) {
    return offeredTools(this.#ports, await this.#rulesOutsideRuns(session, owner), signal);
  }

  /**
   * Runs a job, which may come twice, late or for nothing: only a session that needs a driver gets one. The job is
   * spent once this resolves, since the claim is then the wake-up. `done` settles when the driver stops.
   */
  async wake({ session, replaces, due = 0, run, silentSince }: WakeUp): Promise<{ done?: Promise<void> }> {
    try {
      const { caps } = await this.#ports.rulebook.check(session.tenant);
      const owner = silentSince === undefined ? undefined : (await this.host.read(session)).session.opened;
      const rules = owner && (await this.#rulesOutsideRuns(session, owner));
      // A timer goes by the database's clock, which may be ahead of this one.
      return await this.host.write(session, { drive: true, caps, replaces }, (batch) => {
        wakeDue(batch, Math.max(due, batch.now));
        if (run) batch.wake(run);
        if (rules && silentSince !== undefined) applyPolicy(batch, rules, silentSince, Math.max(due, batch.now));
      });
    } catch (error) {
      if (error instanceof Gone) return {};
      throw error;
    }
  }

  #rulesOutsideRuns(session: SessionRef, { agent, user }: Owner) {
    return loadRules(this.#ports, session, { id: this.#ports.clock.newId(), agent, user });
  }

  async #intervene(
    session: SessionRef,
    owner: Owner,
    audit: Batch["audit"],
    change: (batch: Batch) => void,
    receipt?: Receipt,
  ): Promise<number> {
    const rules = await this.#rulesOutsideRuns(session, owner);
    const { result } = await this.host.write(session, { receipt, toReceipt: String }, (batch) => {
      const before = batch.seq;
      change(batch);
      if (batch.seq > before) batch.audit = audit;
      arm(batch, rules);
      return batch.seq;
    });
    return result;
  }
}
