import type { Agent, Run } from "@arreio/contract";
import type { Json, Message, Said, Tier } from "@arreio/core";
import type { Placed } from "../runtime.ts";
import type { Viewed } from "../view/view.ts";
import type { Waiting } from "../view/waiting.ts";
import type { Transfer } from "./tenant.ts";

/** The API as one caller has it, for a protocol that translates it. It refuses what the API's own routes would. */
export interface Chat {
  /** Unset for a key that names no user, which can only list agents. */
  user: string | undefined;
  /** As the `Arreio-User` header does. */
  as(user: string): Promise<Chat>;
  agents(): Agent[];
  /** The user's session with this agent, by their own id for it or by ours. */
  find(agent: string, by: { externalId: string } | { id: string }): Promise<Thread | undefined>;
  /**
   * Finds it by `externalId`, or else opens it, once for each `key`. Only a new one takes `earlier`, as untrusted.
   * `first` is only checked, so that a message that will be refused leaves no session behind.
   */
  open(agent: string, first: Sent, wanted: { externalId?: string; earlier?: Said[]; key?: string }): Promise<Thread>;
}

/** One session of the caller's user. */
export interface Thread {
  id: string;
  activeAgent: string;
  isClosed: boolean;
  /** Queues a message, once for each `key`. */
  send(message: Sent): Promise<Placed & { isRepeat: boolean }>;
  /** These two do nothing if it has been settled meanwhile. */
  decide(approvalId: string, decision: { approved: boolean; reason?: string }): Promise<void>;
  report(runId: string, call: { callId: string; result?: Json; error?: string }): Promise<void>;
  /** Whether this client may make the call. For one with an effect, only the first to ask may. */
  claim(runId: string, callId: string): Promise<boolean>;
  /** The session's events from `seq` on, until `signal` fires or the server stops. */
  follow(seq: number, signal: AbortSignal): AsyncIterable<Viewed[]>;
  waiting(): Promise<Waiting[]>;
  /** Of its latest approvals, pending or not. */
  approvalIds(): Promise<string[]>;
  /** Where a run began the latest of these waits, whether or not it still waits. */
  after(waitIds: string[]): Promise<Placed | undefined>;
  /** The user's last message to the newest open run; or with none open, to the newest run. */
  latest(): Promise<(Placed & { isOpen: boolean }) | undefined>;
  /** Whether the run has made a call with an effect, from there on. */
  hasActed(from: Placed): Promise<boolean>;
  run(id: string): Promise<Run>;
  /** Those of its latest runs. */
  messages(): Promise<Message[]>;
}

export interface Sent {
  text: string;
  files?: Transfer[];
  tier?: Tier;
  key?: string;
}
