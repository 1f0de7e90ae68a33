import {
  type Config,
  type ConfigDocument,
  type ConfigProblem,
  isFromUser,
  type JournalEvent,
  type JsonObject,
  toldBy,
} from "@arreio/core";
import type { z } from "zod";
import type { Clock } from "./ports/clock.ts";
import type { Http } from "./ports/http.ts";
import type { Sessions } from "./ports/sessions.ts";
import type { Cutoffs, Task, TenantAccess, TenantTransaction } from "./ports/tenant.ts";

const SUBSCRIBABLE = [
  "run.ended",
  "approval.requested",
  "approval.decided",
  "alert.raised",
  "check.failed",
  "message.received",
  "delivery.failed",
  "session.escalated",
  "session.closed",
  "credential.needed",
] as const;
export type Subscribable = (typeof SUBSCRIBABLE)[number];

/** Events of the tenant as a whole. They belong to no journal: the audit log keeps them. */
export const ANNOUNCED = ["serviceLevel.breached", "serviceLevel.recovered"] as const;
export type Announced = (typeof ANNOUNCED)[number];

/** `commit` leaves no task. It puts the section among the `watchers` of each commit. */
export type SubscriptionType = Subscribable | Announced | "commit";

/** `check.failed` is an answer or a tool's result that failed its check, `message.received` anything that the user sent, and `credential.needed` a wait for one. The rest are events' own types. */
export function subscribableAs(event: JournalEvent): Subscribable | undefined {
  if (event.type === "answer.checked" || event.type === "call.finished")
    return event.problem ? "check.failed" : undefined;
  if (isFromUser(event)) return "message.received";
  if (event.type === "call.waiting" && event.for.kind === "credential") return "credential.needed";
  return SUBSCRIBABLE.find((type) => type === event.type);
}

/** The section whose entry gets a task whenever a session on it has news. */
export const CHANNELS = "channels";

export function concernsChannel(event: JournalEvent): boolean {
  return toldBy(event) !== undefined || /^(run\.(started|waiting|ended)$|approval\.|session\.)/.test(event.type);
}

/** A task that has not ended by then is taken to have lost its process, and runs again. */
export const MAX_TASK_MS = 30_000;

export interface EventRef {
  sessionId: string;
  seq: number;
}

export interface AnnouncementRef {
  auditId: string;
}

export interface Announcement {
  type: Announced;
  at: number;
  /** The entry that it is about. */
  name: string;
  detail: JsonObject;
}

export interface SessionFacts {
  user: string;
  agent: string;
  externalId: string | null;
  metadata: JsonObject;
}

/** What a task may know and do, all within its own tenant and section. */
export interface TaskHost<Entry, Data> {
  tenant: TenantAccess;
  /** The task's entry in the present config, unless it has been removed. */
  entry: Entry | undefined;
  http: Http;
  clock: Clock;
  /** Fires when the process is shutting down. */
  signal: AbortSignal;
  /** Leaves another task for the same entry. */
  enqueue(task: Omit<Task<Data>, "name">): Promise<void>;
  /** Opens a session and accepts a background run in it, once for each `externalId`. Returns why not, if it cannot. */
  startRun(session: SessionFacts & { externalId: string }, text: string): Promise<string | undefined>;
  sessions: Sessions;
  /** Nothing, if the session was deleted. */
  readEvent(ref: EventRef): Promise<{ event: JournalEvent; session: SessionFacts } | undefined>;
  /** Nothing, if it is past the audit log's retention. */
  readAnnouncement(ref: AnnouncementRef): Promise<Announcement | undefined>;
  /** Audits something about the entry, and leaves a task for each subscriber. All of that commits with `tx`. */
  announce(tx: TenantTransaction, type: Announced, detail: JsonObject): Promise<void>;
  /** Ends the entry's subscriptions until a config is next applied. Says whether it had any to end. */
  unsubscribe(): Promise<boolean>;
  /** Deletes some of what is older than these times, and says whether there may be more. */
  expire(cutoffs: Cutoffs): Promise<boolean>;
  /** Tells the tenant's admins something about the entry. */
  audit(action: string, detail: JsonObject): Promise<void>;
}

/** A key of the config, and the work that its entries cause. */
export type Section<Entry = unknown, Data = unknown> = {
  key: string;
  /** Faults that the schema cannot see. Paths start at the entry. */
  problems?(entry: Entry, document: ConfigDocument, name: string): Iterable<ConfigProblem>;
  /** What commits with a config that has this entry. `before` is the entry of the same name that it replaces. */
  applied?(entry: Entry, before: Entry | undefined, now: number): Wants<Data>;
  /** A task may come late or twice. If this throws, it comes again soon. */
  work?(task: Pick<Task<Data>, "name" | "data">, host: TaskHost<Entry, Data>): Promise<void>;
} /** A top-level key that holds named entries. */ & (
  | { per: "name"; schema: z.ZodType<Record<string, Entry>> }
  /** A top-level key that is one entry, named as the key; or a key in each agent, whose entry is named as the agent. */
  | { per: "tenant" | "agent"; schema: z.ZodType<Entry | undefined> }
);

export function sectionId({ key, per }: Pick<Section, "key" | "per">): string {
  return per === "agent" ? `agents.${key}` : key;
}

export function entriesOf<Entry, Data>(config: Config, section: Section<Entry, Data>): ReadonlyMap<string, Entry> {
  return (config.sections.get(sectionId(section)) ?? new Map()) as ReadonlyMap<string, Entry>;
}

export interface Wants<Data> {
  tasks?: Omit<Task<Data>, "name">[];
  /** Each event of these types commits with a task for the entry, whose data is an `EventRef` or an `AnnouncementRef`. */
  events?: readonly SubscriptionType[];
}
