import { EMPTY_STATE, type State } from "@arreio/core";
import { LRUCache } from "lru-cache";
import type { SessionRef } from "./ports/journal.ts";

/** In characters of events folded, which is about their size in memory. */
const MAX_CACHED_CHARS = 32_000_000;
const MAX_CACHED_SESSIONS = 5_000;

/** A session's state. It can be thrown away at any time, and folded again from the journal. */
export interface Snapshot {
  state: State;
  /** The size of the stored state that it started from, if any, and of that with the events since. */
  storedChars: number;
  chars: number;
}

const BEGINNING: Snapshot = { state: EMPTY_STATE, storedChars: 0, chars: 1 };

/** A tenant that is imported again has sessions of the same ids, which may stand where they did before. */
const keyOf = ({ tenant, id }: SessionRef) => tenant.uid + id;

/** Spares a turn from reading what this process has already folded. An old snapshot is never wrong, only behind. */
export class Snapshots {
  readonly #cache = new LRUCache<string, Snapshot>({
    max: MAX_CACHED_SESSIONS,
    maxSize: MAX_CACHED_CHARS,
    sizeCalculation: ({ chars }) => chars,
  });

  get(session: SessionRef): Snapshot {
    return this.#cache.get(keyOf(session)) ?? BEGINNING;
  }

  drop(session: SessionRef): void {
    this.#cache.delete(keyOf(session));
  }

  keep(session: SessionRef, snapshot: Snapshot): void {
    if (snapshot.state.seq > this.get(session).state.seq) this.#cache.set(keyOf(session), snapshot);
  }
}
