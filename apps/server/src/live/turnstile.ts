import { RateLimited } from "./rate-limited.ts";

/** A tenant with no more than this under way never waits. */
const FEW = 4;
/** A line moves at least this often, however busy the process is. */
const MAX_GAP_MS = 40;
/** At the slowest, the last of these gets in after 40 s. */
export const MAX_WAITING = 1_000;
/** A process counts as shared for this long after it has gone from one tenant to another. */
const SHARED_MS = 60_000;
const TICK_MS = 1;

interface Line {
  /** Waiting, or let in and not yet done. */
  open: number;
  waiting: (() => void)[];
  movedAt: number;
}

/**
 * Keeps one tenant's flood from filling the event loop that all share. Its work waits at the door, where it costs
 * nothing, and goes in as the process has time to spare. A limit on concurrency would not do: most runs only wait for
 * their model, and hundreds of those are no load.
 */
export class Turnstile {
  readonly #hasTime: () => boolean;
  readonly #lines = new Map<string, Line>();
  /** Those in which somebody waits, in the order of their turns. */
  readonly #stalled = new Set<Line>();
  #latest: string | undefined;
  #sharedAt = Number.NEGATIVE_INFINITY;

  /** `hasTime` says whether the process has time to spare at this moment. */
  constructor(hasTime: () => boolean) {
    this.#hasTime = hasTime;
  }

  get waiting(): number {
    return [...this.#stalled].reduce((sum, { waiting }) => sum + waiting.length, 0);
  }

  /**
   * Resolves when a request or a job may go on, with what to call once it is done. Jobs have a line of their own: behind
   * their tenant's requests they would expire.
   */
  async enter(tenant: string, kind: "request" | "job" = "request"): Promise<() => void> {
    const now = performance.now();
    if (tenant !== (this.#latest ?? tenant)) this.#sharedAt = now;
    this.#latest = tenant;

    const key = `${tenant}/${kind}`;
    const line = this.#lines.get(key) ?? { open: 0, waiting: [], movedAt: now };
    if (line.waiting.length === MAX_WAITING)
      throw new RateLimited(0, `This tenant has ${MAX_WAITING} requests waiting for a busy server.`);
    this.#lines.set(key, line);
    const isCrowd = ++line.open > FEW && now - this.#sharedAt < SHARED_MS;
    if (line.waiting.length > 0 || (isCrowd && !isDue(line) && !this.#hasTime())) await this.#wait(line);
    else line.movedAt = now;
    return () => {
      if (--line.open === 0) this.#lines.delete(key);
    };
  }

  #wait(line: Line): Promise<void> {
    if (this.#stalled.size === 0) setTimeout(() => this.#tick(), TICK_MS);
    this.#stalled.add(line);
    return new Promise((resolve) => line.waiting.push(resolve));
  }

  /** Spare time lets in only one, since it takes a moment to see what that one costs. */
  #tick(): void {
    const hasTime = this.#hasTime();
    for (const line of [...this.#stalled].filter((line, place) => isDue(line) || (hasTime && place === 0))) {
      line.waiting.shift()?.();
      line.movedAt = performance.now();
      this.#stalled.delete(line);
      if (line.waiting.length > 0) this.#stalled.add(line);
    }
    if (this.#stalled.size > 0) setTimeout(() => this.#tick(), TICK_MS);
  }
}

function isDue({ movedAt }: Line): boolean {
  return performance.now() - movedAt >= MAX_GAP_MS;
}
