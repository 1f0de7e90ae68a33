import { findRun, next, type Run } from "@arreio/core";
import { Actor } from "./act/actor.ts";
import { LiveText } from "./act/live-text.ts";
import { type Action, hasEffect, type Move } from "./moves.ts";
import { plainReads } from "./plan/calls.ts";
import { plan } from "./plan/plan.ts";
import { backoffMs, sleep } from "./ports/clock.ts";
import { Unavailable } from "./ports/journal.ts";
import type { Ports } from "./ports/ports.ts";
import { NotServed } from "./ports/rulebook.ts";
import { areFor, loadRules, type Rules } from "./rules.ts";
import { type Decide, Fenced, type Writer } from "./writer.ts";

/** With these, an outcome that only this process knows outlasts about a minute without the database. */
const MAX_DATABASE_ATTEMPTS = 40;
const FIRST_DATABASE_RETRY_MS = 100;
const MAX_DATABASE_RETRY_MS = 2_000;
/** With these, an effect waits half a minute for its process to show a sign of life, and is then left to another. */
const MAX_STANDING_CHECKS = 60;
const STANDING_CHECK_MS = 500;

const UNCHANGED: Decide<void> = async () => ({ driving: { type: "unchanged" }, result: undefined });
const HAND_OVER: Decide<Move> = async ({ state }) => ({
  driving: { type: next(state) ? "enqueue" : "release" },
  result: { type: "idle" },
});

/** Drives one session until nothing is left to do: commit what was decided, act, and note what happened. */
export class Driver {
  readonly #ports: Ports;
  readonly #writer: Writer;
  readonly #name: string;
  readonly #live: LiveText;
  readonly #actor: Actor;
  #rules: Rules | undefined;
  #acting: { action: Action; abort: AbortController } | undefined;
  #commits: Promise<unknown> = Promise.resolve();
  #leaving = false;

  /** `writer` has just claimed the session as `name`. */
  constructor(ports: Ports, writer: Writer, name: string) {
    this.#ports = ports;
    this.#writer = writer;
    this.#name = name;
    this.#live = new LiveText(ports, writer.session.id);
    this.#actor = new Actor(
      ports,
      {
        stage: (...drafts) => writer.stage(...drafts),
        sync: () => this.sync(),
        record: (...drafts) => {
          writer.stage(...drafts);
          return this.sync();
        },
        stopRequested: (run) => this.#stopRequested(run),
        mayRead: () => this.#mayRead(),
      },
      this.#live,
    );
    writer.driver = name;
  }

  async drive(first: Move): Promise<void> {
    const subscription = this.#ports.bus.subscribe(this.#writer.session.id, (notice, from) => {
      if (notice.type === "nudge") this.sync();
      if (notice.type !== "joined") return;
      if (from === "elsewhere") this.#live.reach = "everywhere";
      this.#live.resend();
    });
    try {
      // Bounded by each run's limits, and by how many runs a session may queue.
      for (let move = first; move.type !== "idle"; move = await this.#decide()) {
        if (move.type !== "loadRules") await this.#act(move);
      }
    } finally {
      this.#actor.rest();
      subscription.close();
    }
  }

  /** Commits what is staged and reads what others wrote. A driver that finds itself fenced stops what it is doing. */
  async sync(): Promise<boolean> {
    try {
      await this.#commit(UNCHANGED);
      return true;
    } catch {
      this.#acting?.abort.abort();
      return false;
    }
  }

  /** Hands the session to a job at the next commit. Only an effect in flight is waited for. */
  leave(): void {
    this.#leaving = true;
    this.#abortIfDue();
  }

  async #decide(): Promise<Move> {
    const command = next(this.#writer.state);
    if (command && (command.type !== "stop" || !areFor(this.#rules, command.run))) {
      try {
        this.#rules = await this.#retrying(() => loadRules(this.#ports, this.#writer.session, command.run));
      } catch (error) {
        if (error instanceof NotServed) return this.#commit(HAND_OVER);
        // What only this driver knows must not go down with it.
        await this.#commit(UNCHANGED);
        throw error;
      }
    }
    return (
      this.#startReads() ??
      this.#commit(async (batch, driver) => {
        if (this.#leaving && next(batch.state)?.type !== "stop") return HAND_OVER(batch, driver);
        const move = await plan(batch, this.#rules);
        return { driving: { type: move.type === "idle" ? "release" : "unchanged" }, result: move };
      })
    );
  }

  /** A read has no intent to commit, so it may start at once, as long as the session is certainly still ours. */
  #startReads(): Move | undefined {
    const command = next(this.#writer.state);
    const rules = this.#rules;
    if (command?.type !== "runCalls" || !areFor(rules, command.run) || !this.#mayRead()) return undefined;

    const reads = plainReads(rules, command.run, command.calls);
    if (reads) this.#writer.stage(...reads.started);
    return reads?.action;
  }

  async #act(action: Action): Promise<void> {
    const { clock } = this.#ports;
    const writer = this.#writer;
    if (action.type === "callModel") this.#live.begin(writer.written.at(-1)?.seq ?? 0);
    await this.#confirmStanding(action);

    const abort = new AbortController();
    this.#acting = { action, abort };
    this.#abortIfDue();
    const callOffDeadline = clock.after(timeLeftMs(action.run, clock.now()), () => {
      if (action.type === "reconcile") return;
      writer.stage({ type: "stop.requested", runId: action.run.id, reason: "timeout" });
      abort.abort();
    });
    try {
      await this.#actor.perform(action, abort.signal);
    } finally {
      callOffDeadline();
      this.#acting = undefined;
    }
  }

  /**
   * The process may have been paused since the commit that allowed an action. For an effect, finding the fence intact
   * is not enough, as a take-over may be just behind: it waits until the driver is vouched for again, or fenced.
   */
  async #confirmStanding(action: Action): Promise<void> {
    const { clock, presence } = this.#ports;
    for (let checks = 0; !presence.vouchesFor(this.#name); checks++) {
      if (checks === MAX_STANDING_CHECKS) throw new Fenced();
      if (checks > 0) await sleep(clock, STANDING_CHECK_MS);
      await this.#commit(UNCHANGED);
      if (!hasEffect(action)) return;
    }
  }

  #abortIfDue(): void {
    if (!this.#acting) return;
    const { action, abort } = this.#acting;
    // Finding out what became of an effect is part of stopping.
    if (action.type === "reconcile") return;
    if (this.#stopRequested(action.run) || (this.#leaving && !hasEffect(action))) abort.abort();
  }

  #mayRead(): boolean {
    return !this.#leaving && this.#ports.presence.vouchesFor(this.#name);
  }

  #stopRequested({ id }: Run): boolean {
    return findRun(this.#writer.state, id)?.stopRequested !== undefined;
  }

  /** Commits go one after another, and once one has failed for good, so do the rest. */
  #commit<Result>(decide: Decide<Result>): Promise<Result> {
    const commit = this.#commits.then(async () => {
      const result = await this.#retrying(() => this.#writer.commit(decide));
      this.#abortIfDue();
      return result;
    });
    this.#commits = commit;
    return commit;
  }

  async #retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
    const { clock } = this.#ports;
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Unavailable) || attempts === MAX_DATABASE_ATTEMPTS) throw error;
        await sleep(clock, backoffMs(clock, attempts, FIRST_DATABASE_RETRY_MS, MAX_DATABASE_RETRY_MS));
      }
    }
  }
}

function timeLeftMs({ start, spentMs, lastAt }: Run, now: number): number {
  return Math.max(0, (start?.limits.timeMs ?? 0) - spentMs - (now - lastAt));
}
