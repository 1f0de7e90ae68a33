import type { Event, JournalEvent, Run, State } from "@arreio/core";
import type { Ledger, Signal, Waiter } from "./ledger.ts";

/** `uid` tells a tenant from an earlier, deleted one of the same id. */
export interface TenantRef {
  id: string;
  uid: string;
}

export interface SessionRef {
  tenant: TenantRef;
  id: string;
}

/** A session as it stands, seen under its lock. */
export interface Head {
  /** For a writer that knows nothing yet: the last stored state, which then is its position. */
  stored?: State;
  /** The events after the writer's position. */
  unseen: JournalEvent[];
  driver: string | null;
  channel?: string;
  ledger: Ledger;
}

/** A session's state may be stored each time its journal has grown by this many events, and is the first time. */
export const EVENTS_PER_SNAPSHOT = 500;

/** What a write does about who drives the session. It commits with the events, or not at all. */
export type Driving =
  | { type: "unchanged" }
  /** The claim is also the wake-up: if the driver's process dies, a job takes its place. */
  | { type: "claim"; driver: string }
  | { type: "release" }
  /** Leaves the session with no driver, and with a job that will find it one. */
  | { type: "enqueue" }
  /** The same, for a tenant with no room. The job comes early if room is made, and is first if `since` is earliest. */
  | { type: "park"; since: number }
  /** Has the driver read the journal soon, even if it misses the notice on the bus. */
  | { type: "nudge" };

/** An event, and its run as that stood just before it. A run's first event has none, nor has one of the session's. */
export type Moment = { event: Event; run: Run | undefined };

/** Each `run.waiting` among its events also leaves a timer: a job that is due at its `until`. */
export interface Write {
  events: JournalEvent[];
  /** One for each event. */
  moments?: Moment[];
  /** The runs whose status these events changed, as they now stand. */
  runs: Run[];
  driving: Driving;
  /** The tenant is under a cap, and may now have room for a session that is parked. */
  unparks?: boolean;
  /** The state after these events, as JSON, when it is time to store it again. */
  snapshot?: string;
  /** Replaces the receipt's `result`, where that depended on what the write found. */
  receiptResult?: string;
  /** When the session's policy is next due, unless the silence that began at `silentSince` ends. */
  policyTimer?: { due: number; silentSince: number };
  /** An entry for the audit log, whose target is the session. Staff are named there, and in no journal. */
  audit?: { actor: string; action: string };
}

/** Makes a request count once: a second write with the same key is refused with the first one's `result`. */
export interface Receipt {
  key: string;
  requestHash: string;
  result: string;
  /** Who made the request. It is erased with them, since its hashes are of their id and their text. */
  user?: string;
}

/** The request was made before, and gave `result`. */
export class Repeated extends Error {
  readonly result: string;

  constructor(result: string) {
    super("The request was made before.");
    this.result = result;
  }
}

export interface Journal {
  /** Up to `limit` events, starting at `seq`. */
  read(session: SessionRef, seq: number, limit: number): Promise<JournalEvent[]>;
  /** Locks the session, shows `decide` what follows `seq`, and commits its answer. If it throws, nothing is written. */
  write(session: SessionRef, seq: number, decide: (head: Head) => Promise<Write>, receipt?: Receipt): Promise<void>;
  /** Finds the call that has waited longest for a signal, apart from `except`. If there is none, keeps the signal for the next. */
  offer(tenant: TenantRef, signal: Signal, except: string[], receipt?: Receipt): Promise<Waiter | undefined>;
  /** The last `seq` of each of these sessions that still exists. */
  heads(tenant: TenantRef, sessionIds: string[]): Promise<Map<string, number>>;
}

/** The session or its tenant was deleted. */
export class Gone extends Error {}

/** The database could not be reached. A write that fails this way may still have been committed. */
export class Unavailable extends Error {}
