import { type Caps, next, type State } from "@arreio/core";
import type { Batch } from "./batch.ts";
import { Driver } from "./driver.ts";
import type { Move } from "./moves.ts";
import { plan } from "./plan/plan.ts";
import { sleep } from "./ports/clock.ts";
import { type Driving, Gone, type Receipt, type SessionRef, Unavailable } from "./ports/journal.ts";
import { logIds } from "./ports/log.ts";
import type { Ports } from "./ports/ports.ts";
import type { Rules } from "./rules.ts";
import { Snapshots } from "./snapshots.ts";
import { Fenced, Writer } from "./writer.ts";

interface WriteOptions<Result> {
  /** If the session then has work and no driver, drive it here, in place of leaving a job. */
  drive?: boolean;
  /** The tenant's, for a write that may `drive`. */
  caps?: Caps;
  /** Lets that driver's first moves share this commit. */
  rules?: Rules;
  /** A driver that is known to be dead. */
  replaces?: string;
  receipt?: Receipt;
  toReceipt?: (result: Result) => string;
}

/** Writes to sessions from outside their drivers, sees that each one with work has a driver coming, and hosts them. */
export class Host {
  readonly #ports: Ports;
  readonly #snapshots = new Snapshots();
  readonly #drivers = new Map<string, { driver: Driver; done: Promise<void> }>();
  #phase: "serving" | "draining" | "leaving" = "serving";

  constructor(ports: Ports) {
    this.#ports = ports;
  }

  /** How many sessions this process drives. */
  get driven(): number {
    return this.#drivers.size;
  }

  get draining(): boolean {
    return this.#phase !== "serving";
  }

  /** How far a session's journal went when this process last saw it. */
  lastSeen(session: SessionRef): number {
    return this.#snapshots.get(session).state.seq;
  }

  read(session: SessionRef): Promise<State> {
    const writer = new Writer(this.#ports, this.#snapshots, session);
    return writer.commit(async ({ state }) => ({ driving: { type: "unchanged" }, result: state }));
  }

  /** `done` is set if a driver was started here, and settles when it stops. */
  async write<Result>(
    session: SessionRef,
    options: WriteOptions<Result>,
    change: (batch: Batch) => Result | Promise<Result>,
  ) {
    const name = this.#ports.presence.newDriver();
    const writer = new Writer(this.#ports, this.#snapshots, session);
    writer.isCapped = options.caps?.concurrentRuns !== undefined;
    const { result, first } = await writer
      .commit(async (batch, driver) => {
        const result = await change(batch);
        const { driving, first } = await arrangeDriver(batch, driver, name, options);
        return { driving, result: { result, first }, receiptResult: options.toReceipt?.(result) };
      }, options.receipt)
      .catch((error) => {
        if (options.drive && error instanceof Unavailable) this.#ports.presence.abandon(name);
        throw error;
      });
    return { result, written: writer.written, done: first && this.#start(writer, name, first) };
  }

  /** Has these drivers, or all, check that their sessions are still theirs and that their runs should go on. */
  nudge(names: Iterable<string> = this.#drivers.keys()): void {
    for (const name of names) this.#drivers.get(name)?.driver.sync();
  }

  /** Gives runs `graceMs` to end, then hands the rest over, waiting up to `effectsMs` more for effects in flight. */
  async drain(graceMs: number, effectsMs: number): Promise<void> {
    this.#phase = "draining";
    await this.#finished(graceMs);
    this.#phase = "leaving";
    for (const { driver } of this.#drivers.values()) driver.leave();
    await this.#finished(effectsMs);
  }

  async #finished(withinMs: number): Promise<void> {
    const finished = new AbortController();
    void Promise.all([...this.#drivers.values()].map(({ done }) => done)).then(() => finished.abort());
    await sleep(this.#ports.clock, withinMs, finished.signal);
  }

  #start(writer: Writer, name: string, first: Move): Promise<void> {
    const driver = new Driver(this.#ports, writer, name);
    if (this.#phase === "leaving") driver.leave();
    const done = driver
      .drive(first)
      .catch((err) => {
        this.#ports.presence.abandon(name);
        if (err instanceof Fenced || err instanceof Gone) return;
        const run = writer.state.runs.find(({ status }) => status === "running");
        this.#ports.log.error({ ...logIds(writer.session, run), err }, "A driver failed.");
      })
      .finally(() => this.#drivers.delete(name));
    this.#drivers.set(name, { driver, done });
    return done;
  }
}

async function arrangeDriver(
  batch: Batch,
  driver: string | null,
  name: string,
  { drive, caps, rules, replaces }: WriteOptions<never>,
): Promise<{ driving: Driving; first?: Move }> {
  if (driver !== null && driver !== replaces) {
    // A driver sees everything at its next commit. Only a stop cannot wait for that.
    return { driving: { type: batch.events.some(({ type }) => type === "stop.requested") ? "nudge" : "unchanged" } };
  }
  const run = next(batch.state)?.run;
  if (!run) return { driving: { type: driver === null ? "unchanged" : "release" } };
  if (!drive) return { driving: { type: "enqueue" } };

  // A crash counts against a run even before it starts, so that none is tried for ever.
  if (driver !== null || run.status === "running") {
    batch.add({
      type: "run.resumed",
      runId: run.id,
      cause: driver === null ? "handover" : "crash",
      cutStep: run.openStep && true,
    });
  } else if (caps?.concurrentRuns !== undefined && !(await (await batch.ledger()).hasRoom(caps.concurrentRuns))) {
    return { driving: { type: "park", since: run.lastAt } };
  }
  const first = await plan(batch, rules);
  return first.type === "idle" ? { driving: { type: "release" } } : { driving: { type: "claim", driver: name }, first };
}
