import type { Approval, PublicEvent } from "@arreio/contract";
import type { JournalEvent } from "@arreio/core";

/** The ways in to one tenant's sessions, for a capability that speaks for users. Each applies the API's own rules. */
export interface Sessions {
  /** Whether the user, as they are now, may talk to the agent. */
  mayUse(user: string, agent: string): Promise<boolean>;
  /** Returns its id. A repeat of `key` gives the same session, for as long as that is open. */
  open(session: { key: string; user: string; agent: string; channel: string }): Promise<string>;
  /** Accepts a message as a background run, once for each `key`. */
  accept(sessionId: string, message: { key: string; text: string; files: string[] }): Promise<Acceptance>;
  /** Up to `limit` events, starting at `seq`. */
  read(sessionId: string, seq: number, limit: number): Promise<JournalEvent[]>;
  /** A run as its user sees it, live, from the event `seq` until it ends or waits, or `signal` fires. */
  follow(run: { sessionId: string; runId: string; seq: number }, signal: AbortSignal): AsyncIterable<PublicEvent[]>;
  /** As an admin sees it. */
  approval(id: string): Promise<Approval | undefined>;
  /** With the rights of `user`. It counts once for each `key`. */
  decide(user: string, decision: { key: string; approvalId: string; yes: boolean }): Promise<Verdict>;
  /** Journals that something could not be delivered, once for each `key`. */
  failDelivery(sessionId: string, key: string, failure: DeliveryFailure): Promise<void>;
}

export type Acceptance =
  | { type: "accepted" }
  /** The session was closed or deleted. */
  | { type: "closed" }
  /** The user is past their rate, or the session has too many open runs. */
  | { type: "later"; afterMs: number };

export type Verdict = "decided" | "settled" | "forbidden";

export interface DeliveryFailure {
  channel: string;
  code: string;
  reason: string;
  runId?: string;
}
