import type { Owner } from "../backend.ts";

const MAX_WAITING_PER_TENANT = 32;

export interface Machine {
  /** Never rejects. */
  ended: Promise<void>;
}

export interface Bounds {
  machines: number;
  /** Of those at work. Idle ones are taken from whoever has the most. */
  machinesPerTenant: number;
  idleMs: number;
}

export interface Lease<M> {
  machine: Promise<M>;
  /** A machine that is not kept is ended. */
  release(keep: boolean): void;
}

interface Slot<M> extends Owner {
  machine: Promise<M>;
  life: AbortController;
  ended: Promise<void>;
  /** Set while it is idle. */
  reaper?: NodeJS.Timeout;
}

type Waiter<M> = Owner & { settle(lease?: Lease<M>): void };

/** A machine for each session, which does one job at a time and is never handed to another session. */
export class Machines<M extends Machine> {
  readonly #bounds: Bounds;
  readonly #start: (life: AbortSignal) => Promise<M>;
  /** Those used longest ago come first. */
  readonly #slots = new Set<Slot<M>>();
  readonly #waiting = new Set<Waiter<M>>();
  #isClosed = false;

  /** A machine must end when the signal that it was started with fires. */
  constructor(bounds: Bounds, start: (life: AbortSignal) => Promise<M>) {
    this.#bounds = bounds;
    this.#start = start;
  }

  /** Gives nothing if `signal` fires first, or too many of the tenant's jobs are waiting. */
  lease({ tenant, session }: Owner, signal: AbortSignal): Promise<Lease<M> | undefined> {
    return new Promise((resolve) => {
      if (this.#isClosed || signal.aborted || countOf(this.#waiting, tenant) >= MAX_WAITING_PER_TENANT) {
        return resolve(undefined);
      }
      const giveUp = () => waiter.settle();
      const settle = (lease?: Lease<M>) => {
        this.#waiting.delete(waiter);
        signal.removeEventListener("abort", giveUp);
        resolve(lease);
      };
      const waiter: Waiter<M> = { tenant, session, settle };
      signal.addEventListener("abort", giveUp);
      this.#waiting.add(waiter);
      this.#dispatch();
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const waiter of this.#waiting) waiter.settle();
    await Promise.all([...this.#slots].map((slot) => this.#end(slot)));
  }

  /** The tenant with the fewest machines at work goes first. Equals take turns. */
  #dispatch(): void {
    for (;;) {
      const busy = [...this.#slots].filter((slot) => !slot.reaper);
      if (busy.length >= this.#bounds.machines) return;
      const [next] = [...this.#waiting]
        .filter((waiter) => countOf(busy, waiter.tenant) < this.#bounds.machinesPerTenant)
        .filter((waiter) => !busy.some((slot) => isSame(slot, waiter)))
        .sort((a, b) => countOf(busy, a.tenant) - countOf(busy, b.tenant));
      if (!next) return;

      const slot = [...this.#slots].find((slot) => isSame(slot, next)) ?? this.#open(next);
      clearTimeout(slot.reaper);
      slot.reaper = undefined;
      next.settle({ machine: slot.machine, release: (keep) => this.#release(slot, keep) });
    }
  }

  #open({ tenant, session }: Owner): Slot<M> {
    const life = new AbortController();
    const machine = this.#makeRoom().then(() => this.#start(life.signal));
    const ended = machine.then(({ ended }) => ended).catch(() => {});
    const slot = { tenant, session, machine, life, ended };
    this.#slots.add(slot);
    ended.then(() => {
      this.#end(slot);
      this.#dispatch();
    });
    return slot;
  }

  async #makeRoom(): Promise<void> {
    if (this.#slots.size < this.#bounds.machines) return;
    const [idle] = [...this.#slots]
      .filter((slot) => slot.reaper)
      .sort((a, b) => countOf(this.#slots, b.tenant) - countOf(this.#slots, a.tenant));
    if (idle) await this.#end(idle);
  }

  #release(slot: Slot<M>, keep: boolean): void {
    // The tenant has had its turn, so its other jobs go to the back.
    for (const waiter of [...this.#waiting].filter(({ tenant }) => tenant === slot.tenant)) {
      this.#waiting.delete(waiter);
      this.#waiting.add(waiter);
    }
    // It counts as busy until it has ended.
    if (!keep) slot.life.abort();
    else if (this.#slots.delete(slot)) {
      slot.reaper = setTimeout(() => this.#end(slot), this.#bounds.idleMs);
      this.#slots.add(slot);
      this.#dispatch();
    }
  }

  #end(slot: Slot<M>): Promise<void> {
    this.#slots.delete(slot);
    clearTimeout(slot.reaper);
    slot.life.abort();
    return slot.ended;
  }
}

function isSame(a: Owner, b: Owner): boolean {
  return a.tenant === b.tenant && a.session === b.session;
}

function countOf(owners: Iterable<Owner>, tenant: string): number {
  return [...owners].filter((owner) => owner.tenant === tenant).length;
}
