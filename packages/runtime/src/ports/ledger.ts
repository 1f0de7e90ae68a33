import type { CallStatus, Json, Spending } from "@arreio/core";

/** `topic` stands for a name and a key. With `user`, the signal reaches only that user's runs. */
export interface Signal {
  topic: string;
  user?: string;
  outcome: { status: "ok" | "error"; result: Json };
}

export interface Waiter {
  sessionId: string;
  runId: string;
  callId: string;
}

/** A credential as it is kept. */
export type SealedCredential = { id: string; name: string; sealed: string; expiresAt?: number };

/** A run may use its user's credentials, and those that were given to the run `holder`. */
export interface Bearer {
  user: string;
  holder: string;
}

/** An irreversible call, with nothing of who it was for, so that it can outlive its session and its user. */
export interface SentEffect {
  callId: string;
  tool: string;
  at: number;
  businessKey?: Json;
  approver?: string;
}

/** What a tenant's sessions share. It is read and changed inside a write, and commits with it or not at all. */
export interface Ledger {
  /** Whether a call of this tool, by this user, has an outcome that nobody has settled. */
  inDoubt(user: string, tool: string): Promise<boolean>;
  /** Whether any other call holds one of these `once` keys. */
  heldByOthers(keys: string[], callId: string): Promise<boolean>;
  /** Takes all the keys, or if another call holds one, none. */
  hold(keys: string[], callId: string): Promise<boolean>;
  /** Frees the keys that these calls hold. */
  free(callIds: string[]): Promise<void>;
  /** Takes the oldest signal that was kept for a topic. If there is none, `waiter` is noted as waiting for one. */
  takeSignal(topic: string, user: string, waiter?: Omit<Waiter, "sessionId">): Promise<Signal["outcome"] | undefined>;
  /** Each takes the place of any that the run has under its name. */
  keepCredentials(bearer: Bearer, credentials: SealedCredential[]): void;
  /** Deletes those of this session's runs, apart from these holders'. */
  dropCredentials(except: string[]): void;
  /** Whether there is a good one of this name. If not, `waiter` is noted, to be woken when its user is given one. */
  hasCredential(bearer: Bearer, name: string, now: number, waiter: Omit<Waiter, "sessionId">): Promise<boolean>;
  /** Whether fewer than `cap` of the tenant's sessions have a driver. The writes that ask take turns. */
  hasRoom(cap: number): Promise<boolean>;
  /** What is spent or reserved on a day, as YYYY-MM-DD. With `tenantWide`, the tenant's writes take turns; else the user's do. */
  spending(user: string, day: string, tenantWide: boolean): Promise<Spending>;
  /** `usd` is negative where a step cost less than was reserved for it. */
  charge(user: string, day: string, usd: number): void;
  stopWaiting(callIds: string[]): Promise<void>;
  /** Its status is `unknown` until it is settled. */
  addEffect(effect: SentEffect): void;
  settleEffect(callId: string, status: CallStatus): void;
}
