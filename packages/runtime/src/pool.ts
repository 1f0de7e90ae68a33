import PQueue from "p-queue";

export interface PoolSize {
  running: number;
  /** Running or waiting: in all, and of one tenant. */
  taken: number;
  takenByTenant: number;
}

/** Lets a few pieces of heavy work run at once, and the rest wait their turn. */
export class Pool {
  readonly #size: PoolSize;
  readonly #whenFull: () => Error;
  readonly #queue: PQueue;
  readonly #taken = new Map<string, number>();

  constructor(size: PoolSize, whenFull: () => Error) {
    this.#size = size;
    this.#whenFull = whenFull;
    this.#queue = new PQueue({ concurrency: size.running });
  }

  async run<Result>(tenant: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const own = this.#taken.get(tenant) ?? 0;
    if (own >= this.#size.takenByTenant || this.#queue.size + this.#queue.pending >= this.#size.taken)
      throw this.#whenFull();

    this.#taken.set(tenant, own + 1);
    try {
      // One tenant's first goes ahead of another's second.
      return await this.#queue.add(work, { signal, priority: -own });
    } finally {
      const left = (this.#taken.get(tenant) ?? 1) - 1;
      if (left > 0) this.#taken.set(tenant, left);
      else this.#taken.delete(tenant);
    }
  }
}
