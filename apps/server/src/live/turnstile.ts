import { Refusal } from "@arreio/runtime";
import { Line, type Waiter } from "./line.ts";
import { RateLimited } from "./rate-limited.ts";

/** A tenant with no more than this under way never waits. */
const FEW = 4;
/** A process counts as shared for this long after it has gone from one tenant to another. */
const SHARED_MS = 60_000;
const TICK_MS = 1;

export interface Arrival {
  tenant: string;
  /** Whose request it is. Jobs have none, and a line of their own: behind their tenant's requests they would expire. */
  sender?: string;
  /** Gives a signal that fires when nobody wants the answer any more. It is asked for only if there is a wait. */
  abandoned?(): AbortSignal;
}

export interface Pass {
  /** If so, whatever was checked before may have changed. */
  hasWaited: boolean;
  /** To be called once the work is done. */
  leave(): void;
}

/**
 * Keeps one tenant's flood from filling the event loop that all share. Its work waits at the door, where it costs
 * nothing, and goes in as the process has time to spare. A limit on concurrency would not do: most runs only wait for
 * their model, and hundreds of those are no load.
 */
export class Turnstile {
  readonly #hasTime: () => boolean;
  readonly #lines = new Map<string, Line>();
  /** Those in which somebody waited at the last tick or since, in the order of their turns. */
  readonly #stalled = new Set<Line>();
  #latest: string | undefined;
  #sharedAt = Number.NEGATIVE_INFINITY;
  #isClosed = false;

  /** `hasTime` says whether the process has time to spare at this moment. */
  constructor(hasTime: () => boolean) {
    this.#hasTime = hasTime;
  }

  get waiting(): number {
    return [...this.#stalled].reduce((sum, { waiting }) => sum + waiting, 0);
  }

  async enter(arrival: Arrival): Promise<Pass> {
    const { tenant, sender } = arrival;
    if (tenant !== (this.#latest ?? tenant)) this.#sharedAt = performance.now();
    this.#latest = tenant;

    const key = sender === undefined ? `${tenant}/jobs` : tenant;
    const line = this.#lines.get(key) ?? new Line();
    this.#lines.set(key, line);
    line.open++;
    const leave = () => {
      if (--line.open === 0) this.#lines.delete(key);
    };
    if (!this.#holds(line)) {
      line.noteMove();
      return { hasWaited: false, leave };
    }
    await this.#wait(line, arrival).catch((refusal) => {
      leave();
      throw refusal;
    });
    return { hasWaited: true, leave };
  }

  /** Turns away all that wait, whose clients can then try another process, and holds nobody from here on. */
  close(): void {
    this.#isClosed = true;
    const refusal = new Refusal(503, "unavailable", "This server is stopping. Try again.");
    for (const line of this.#stalled) while (line.first) line.first(refusal);
  }

  #holds(line: Line): boolean {
    if (line.waiting > 0) return true;
    const isShared = performance.now() - this.#sharedAt < SHARED_MS;
    return isShared && !this.#isClosed && line.open > FEW && !line.isDue && !this.#hasTime();
  }

  #wait(line: Line, { sender = "", abandoned }: Arrival): Promise<void> {
    return new Promise((resolve, reject) => {
      if (!line.hasRoomFor(sender)) throw new RateLimited(0, "Too many requests are waiting for a busy server.");
      const waiter: Waiter = (refusal) => {
        line.remove(sender, waiter);
        signal?.removeEventListener("abort", giveUp);
        return refusal ? reject(refusal) : resolve();
      };
      const giveUp = () => waiter(new RateLimited(0, "The request was given up while it waited."));
      const signal = abandoned?.();
      if (signal?.aborted) return giveUp();
      signal?.addEventListener("abort", giveUp);
      line.add(sender, waiter);
      if (this.#stalled.size === 0) setTimeout(() => this.#tick(), TICK_MS);
      this.#stalled.add(line);
    });
  }

  /** Spare time lets in only one, since it takes a moment to see what that one costs. */
  #tick(): void {
    const hasTime = this.#hasTime();
    const moving = [...this.#stalled].filter((line, place) => line.isDue || !line.waiting || (hasTime && place === 0));
    for (const line of moving) {
      line.first?.();
      line.noteMove();
      this.#stalled.delete(line);
      if (line.waiting > 0) this.#stalled.add(line);
    }
    if (this.#stalled.size > 0) setTimeout(() => this.#tick(), TICK_MS);
  }
}
