import type { Listing } from "@arreio/runtime";
import { LRUCache } from "lru-cache";

const SLOW_MS = 1_000;
/** Once may be a cold start. */
const SLOW_IN_A_ROW = 2;
const FRESH_MS = 60_000;
const KEPT_MS = 3_600_000;
const REFRESH_MS = 10_000;
const MAX_KEPT_CHARS = 10_000_000;

type Ask = (signal: AbortSignal) => Promise<Listing>;

/** Each run asks a server for its tools, unless it is slow to answer: runs then get its last list, which is renewed beside them. */
export class SlowListings {
  readonly #kept = new LRUCache<string, { listing: Listing; streak: number; askedAt: number }>({
    ttl: KEPT_MS,
    maxSize: MAX_KEPT_CHARS,
    sizeCalculation: ({ listing }) => JSON.stringify(listing).length,
  });

  async get(key: string, signal: AbortSignal, ask: Ask): Promise<Listing> {
    const kept = this.#kept.get(key);
    if (!kept || kept.streak < SLOW_IN_A_ROW) return this.#time(key, signal, ask);
    if (Date.now() - kept.askedAt > FRESH_MS) {
      kept.askedAt = Date.now();
      void this.#time(key, AbortSignal.timeout(REFRESH_MS), ask);
    }
    return kept.listing;
  }

  async #time(key: string, signal: AbortSignal, ask: Ask): Promise<Listing> {
    const askedAt = Date.now();
    const listing = await ask(signal);
    const streak = (this.#kept.get(key)?.streak ?? 0) + 1;
    if (listing.type === "listed" && Date.now() - askedAt > SLOW_MS) this.#kept.set(key, { listing, streak, askedAt });
    else this.#kept.delete(key);
    return listing;
  }
}
