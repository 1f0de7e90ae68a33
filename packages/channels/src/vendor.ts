import { type Approval, MAX_FILE_BYTES } from "@arreio/contract";
import type { Json, JsonObject, Template } from "@arreio/core";
import type { Clock, HookRequest, Http, Sessions, TenantAccess, Transfer, WebPage } from "@arreio/runtime";
import type { Settings } from "./settings.ts";

/** A vendor's own shapes. All but its settings are stored as JSON, and come back to it as they were. */
export interface Shapes {
  settings: Settings;
  /** Where a message goes. */
  address: unknown;
  /** One request's worth of a message. */
  payload: unknown;
  /** Where a received file is. */
  media: unknown;
}

/** All that is particular to one messaging service. It translates: the inbox and the outbox keep every promise. */
export interface Vendor<S extends Shapes = Shapes> {
  /** Verifies and reads a request, and waits for nothing. To refuse, it throws a `Refusal`. */
  receive(request: HookRequest, link: Pick<Link<S>, "settings" | "tenant" | "clock">): Received<S>;
  /** One request may hold what is for several channels of this type, so each of them is shown it. */
  sharesHooks?: boolean;
  download(media: S["media"], link: Link<S>): Promise<Transfer | { error: string; passing?: boolean }>;

  /** Pure: the requests that say this, in order. None, for what the vendor does not show. */
  render(outgoing: Outgoing, settings: S["settings"]): S["payload"][];
  /** One attempt. If it throws, or its process dies, the outcome counts as `lost`. */
  send(delivery: Delivery<S>, link: Link<S>): Promise<Sent<S>>;
  /** After `lost`, how long a `status` gets to show that the message left. Then it is sent again, with `inDoubt`. */
  doubtMs(settings: S["settings"]): number;
  paces: Pace[];

  /** Where the approvals of every run are posted. */
  approvalsAddress?(settings: S["settings"]): S["address"] | undefined;
  /** For a business that writes first: whom `to` means, or what is wrong with it. */
  recipient?(to: string): Origin<S> | string;
  /** Why the vendor would refuse this template. A vendor without this has no templates. */
  templateProblem?(template: Template): string | undefined;
  /** How a text can reach someone who last wrote then: as it is, by the channel's own template, or not at all. */
  wayFor?(heardAt: number | undefined, now: number, settings: S["settings"]): "text" | "template" | "none";
}

/** One channel of one tenant, within a task. */
export interface Link<S extends Shapes = Shapes> {
  name: string;
  settings: S["settings"];
  tenant: TenantAccess;
  sessions: Sessions;
  http: Http;
  clock: Clock;
  /** Fires after `MAX_REQUEST_MS`, or when the process is shutting down. */
  signal: AbortSignal;
}

/** For one call of `send` or `download`. */
export const MAX_REQUEST_MS = 15_000;

/** What `download` gives for a file past the limit. */
export const TOO_LARGE = { error: `It is larger than ${MAX_FILE_BYTES / 1024 / 1024} MB.` };

export interface Received<S extends Shapes> {
  arrivals: Arrival<S>[];
  /** An empty 200, if left out. */
  answer?: WebPage;
}

export interface Sender {
  /** Every id by which the vendor or `identities` may know them, the surest first. */
  ids: [string, ...string[]];
  /** A new user gets these as attributes, under the channel's type. */
  profile?: JsonObject;
}

export interface Origin<S extends Shapes = Shapes> {
  sender: Sender;
  /** Such as a thread. Each sender has a session of their own in it. */
  conversation: string;
  /** The latest one is used for whatever the session says next. */
  address: S["address"];
}

/** `key` is the same for every copy of it, and `at` is when the vendor says that it happened. */
export type Arrival<S extends Shapes = Shapes> = { key: string; at: number } & ((Origin<S> & Act<S>) | Status);

/** What a sender did. */
export type Act<S extends Shapes = Shapes> =
  /** With `overheard`, it counts only in a conversation where someone has a session already. */
  | { type: "message"; text: string; media?: S["media"][]; overheard?: boolean }
  /** Names the approval, or the message that asked for it. A `vendorId` that asked for none is ignored. */
  | ({ type: "decision"; approved: boolean } & ({ approvalId: string } | { vendorId: string }))
  /** An opt-out also mutes the channel until they write again. With `quiet` it was a setting, and does not. */
  | { type: "consent"; given: boolean; quiet?: boolean }
  /** The sender, who was known by the ids `was`, has new ones. */
  | { type: "moved"; was: string[] };

/** What became of a message that was sent. `ids` are its recipient's. */
export type Status = { type: "status"; vendorId: string; deliveryId?: string; ids?: string[] } & (
  | { status: "sent" | "delivered" | "read"; holdMs?: number }
  | { status: "failed"; failure: Failure }
);

export interface Failure {
  code: string;
  reason: string;
  /** `passing`: try again. `closed`: only a template reaches them until they write. `refused`: they have opted out. */
  kind?: "passing" | "closed" | "refused";
  afterMs?: number;
}

export type Outgoing =
  /** A run has started: the time for a typing sign, or to stream. `seq` is that of its `run.started`. */
  | { type: "working"; sessionId: string; runId: string; seq: number }
  /** Markdown. With a template too, that is for when the text cannot be sent. `confidential`: for no bystander. */
  | { type: "said"; text: string; template?: Template; confidential?: true }
  /** A run has ended or waits, with nothing to say. */
  | { type: "resting" }
  /** A run waits for someone else or for a time, and its user has been told nothing. */
  | { type: "waiting" }
  /** For the sender alone, from the channel itself. Plain text. */
  | { type: "notice"; text: string }
  /** `asked` of the session's own user, or `posted` at the `approvalsAddress`. Each is followed by a `settled`. */
  | { type: "asked" | "posted" | "settled"; approval: Approval };

export interface Delivery<S extends Shapes = Shapes> {
  /** The same at each attempt. */
  id: string;
  address: S["address"];
  payload: S["payload"];
  /** When the recipient last wrote, unless a `closed` failure has come since. */
  heardAt?: number;
  /** They want no template. */
  optedOut: boolean;
  /** An earlier attempt may have arrived. Ask the vendor first, if it can be asked. */
  inDoubt: boolean;
  createdAt: number;
  /** The last one that was sent here before this, about the same run or the same approval. */
  earlier?: { payload: S["payload"]; vendorId?: string; notes?: Json };
  /** What an earlier attempt kept. */
  notes?: Json;
  keep(notes: Json): Promise<void>;
}

export type Sent<S extends Shapes = Shapes> =
  /** The next message waits up to `holdMs` for this one's `delivered`. */
  | { type: "sent"; vendorId?: string; holdMs?: number }
  /** There was nothing to send after all. */
  | { type: "skipped" }
  /** It goes on in another attempt, as a long stream does. */
  | { type: "unfinished"; afterMs: number }
  /** It waits until the recipient writes. `meanwhile` is sent in its place, once for each silence. */
  | { type: "held"; meanwhile: S["payload"] }
  | { type: "failed"; failure: Failure }
  /** It may or may not have arrived. */
  | { type: "lost" };

/** At most so many messages in so long: to one sender's conversation, or from the whole channel. */
export interface Pace {
  per: "conversation" | "channel";
  messages: number;
  ms: number;
}
