import { type Draft, type Event, fold, type JournalEvent, type State } from "@arreio/core";
import { Batch } from "./batch.ts";
import {
  type Driving,
  EVENTS_PER_SNAPSHOT,
  type Head,
  type Receipt,
  type SessionRef,
  type Write,
} from "./ports/journal.ts";
import { logIds } from "./ports/log.ts";
import type { Ports } from "./ports/ports.ts";
import type { Snapshot, Snapshots } from "./snapshots.ts";

/**
 * A stored state is replaced once the events since outweigh it by this much. So rewriting it stays a small part of what
 * a turn stores, and opening a session reads only a few times its context.
 */
const GROWTH_PER_SNAPSHOT = 3;

/** Runs under the session's lock, on its latest state, so no decision can be stale. It may add to the batch. */
export type Decide<Result> = (batch: Batch, driver: string | null) => Promise<Decision<Result>>;
export type Decision<Result> = { driving: Driving; result: Result; receiptResult?: string };

/** The session has another driver now. */
export class Fenced extends Error {}

interface Attempt<Result> {
  write: Write;
  result: Result;
  snapshot: Snapshot;
  /** How many staged events it carried. */
  staged: number;
}

/** One party's view of a session's journal, and its only way to append. */
export class Writer {
  readonly session: SessionRef;
  /** All that is committed, as far as this writer has seen, and then all that is staged. */
  state: State;
  /** The events of the last commit. */
  written: JournalEvent[] = [];
  /** Once set, a commit goes through only while this is the session's driver. */
  driver: string | undefined;
  /** Whether the tenant may have only so many drivers at once. */
  isCapped = false;

  readonly #ports: Ports;
  readonly #snapshots: Snapshots;
  #committed: Snapshot;
  #staged: Event[] = [];
  /** A commit that was sent and never answered. */
  #unanswered: Attempt<unknown> | undefined;

  constructor(ports: Ports, snapshots: Snapshots, session: SessionRef) {
    this.#ports = ports;
    this.#snapshots = snapshots;
    this.session = session;
    this.#committed = snapshots.get(session);
    this.state = this.#committed.state;
  }

  /** Notes things that have happened. They go with the next commit, and stay true whatever else it finds. */
  stage(...drafts: Draft[]): void {
    const at = this.#ports.clock.now();
    const events = drafts.map((draft) => ({ at, ...draft }));
    this.state = events.reduce(fold, this.state);
    this.#staged.push(...events);
  }

  /** One at a time. After a failure, call it again with the same `decide`: what did get through is not repeated. */
  async commit<Result>(decide: Decide<Result>, receipt?: Receipt): Promise<Result> {
    const { journal } = this.#ports;
    const earlier = this.#unanswered as Attempt<Result> | undefined;
    await journal.write(
      this.session,
      this.#committed.state.seq,
      async (head) => {
        if (this.driver !== undefined && head.driver !== this.driver) throw new Fenced();
        const recovered = earlier && this.#recover(earlier, head);
        const attempt = recovered || (await this.#attempt(decide, head));
        this.#unanswered = attempt;
        return recovered ? { events: [], runs: [], driving: { type: "unchanged" } } : attempt.write;
      },
      receipt,
    );

    const { write, result, snapshot, staged } = this.#unanswered as Attempt<Result>;
    this.#unanswered = undefined;
    this.#committed = snapshot;
    this.#staged = this.#staged.slice(staged);
    this.state = this.#staged.reduce(fold, snapshot.state);
    this.written = write.events;

    // A wait may last for days, and should hold no memory.
    if (write.events.at(-1)?.type === "run.waiting") this.#snapshots.drop(this.session);
    else this.#snapshots.keep(this.session, snapshot);
    this.#announce(write);
    return result;
  }

  #announce({ events, moments = [], runs, driving }: Write): void {
    const { bus, health, log, observer } = this.#ports;
    const { id: sessionId, tenant } = this.session;
    const last = events.at(-1);
    if (last) bus.publish(sessionId, { type: "appended", seq: last.seq, events }, "everywhere");
    if (driving.type === "nudge") bus.publish(sessionId, { type: "nudge" }, "everywhere");
    for (const { status, steps, agent, spentMs } of runs) {
      if (status === "ended" && steps > 0) health.noteRun(tenant, agent, spentMs);
    }
    for (const { event, run } of moments) {
      if (event.type !== "alert.raised") continue;
      log.warn({ ...logIds(this.session, run), kind: event.kind, rule: event.rule }, "A security alert was raised.");
    }
    try {
      observer?.committed(this.session, moments);
    } catch (err) {
      log.error({ ...logIds(this.session, moments[0]?.run), err }, "A commit could not be observed.");
    }
  }

  async #attempt<Result>(decide: Decide<Result>, head: Head): Promise<Attempt<Result>> {
    const base = this.#advance(head);
    const batch = new Batch(base.state, this.#ports.clock, head.ledger, head.channel);
    const staged = this.#staged.length;
    batch.add(...this.#staged);
    const { driving, result, receiptResult } = await decide(batch, head.driver);
    await batch.close();

    const { state, moments, policyTimer, audit } = batch;
    const events = batch.events.map((event, index) => ({ ...event, seq: base.state.seq + 1 + index }));
    const grown = { ...base, state, chars: base.chars + charsOf(events) };
    const snapshot = isDue(grown, events) ? JSON.stringify(state) : undefined;
    const takesNoRoom = driving.type === "unchanged" ? !this.driver : ["release", "enqueue"].includes(driving.type);
    const [runs, unparks] = [[...batch.runs.values()], this.isCapped && takesNoRoom];
    return {
      write: { events, moments, runs, driving, unparks, snapshot, receiptResult, policyTimer, audit },
      result,
      snapshot: snapshot ? asStored(state, snapshot) : grown,
      staged,
    };
  }

  /** The earlier attempt, if the journal shows that it was committed after all. */
  #recover<Result>(earlier: Attempt<Result>, head: Head): Attempt<Result> | undefined {
    const { events } = earlier.write;
    // Its first event alone proves nothing: a cancel may have put one just like it in the same place.
    const landed = events.every(({ seq, type, runId, at }) => {
      const found = head.unseen.find((event) => event.seq === seq);
      return found?.type === type && found.runId === runId && found.at === at;
    });
    if (events.length === 0 || !landed) return undefined;
    return { ...earlier, snapshot: this.#advance(head) };
  }

  #advance({ stored, unseen }: Head): Snapshot {
    const { state, storedChars, chars } = stored ? asStored(stored, JSON.stringify(stored)) : this.#committed;
    return { state: unseen.reduce(fold, state), storedChars, chars: chars + charsOf(unseen) };
  }
}

function asStored(state: State, json: string): Snapshot {
  return { state, storedChars: json.length, chars: json.length };
}

function isDue({ storedChars, chars }: Snapshot, events: JournalEvent[]): boolean {
  return (
    chars - storedChars >= GROWTH_PER_SNAPSHOT * storedChars &&
    events.some(({ seq }) => seq % EVENTS_PER_SNAPSHOT === 0)
  );
}

function charsOf(events: Event[]): number {
  return events.length === 0 ? 0 : JSON.stringify(events).length;
}
