import type { Attachment, Event, JsonObject, ProposalKind } from "@arreio/core";
import type { Channels } from "./ports/channels.ts";
import type { Moment } from "./ports/journal.ts";
import type { Past } from "./ports/past.ts";
import type { Sources, Turn } from "./ports/sources.ts";
import type {
  Cutoffs,
  FileText,
  SealedTable,
  StoredFiles,
  TenantAccess,
  TenantTransaction,
  Transfer,
} from "./ports/tenant.ts";
import type { ProtocolRoute } from "./routes/protocol.ts";
import type { PageRoute, Route } from "./routes/route.ts";
import type { Section } from "./section.ts";
import type { BuiltIn, ToolType } from "./tool.ts";

/** All that one package adds to the server. */
export interface Capability {
  toolTypes?: ToolType[];
  builtIns?: Record<string, BuiltIn>;
  /** Tools of its types that every tenant has, as a config would write them. An agent gets one only by naming it. */
  presets?: Record<string, JsonObject>;
  sections?: Section[];
  routes?: Route[];
  pages?: PageRoute[];
  protocolRoutes?: ProtocolRoute[];
  /** Asked once for each agent, until the tenant's config changes or a transaction calls `outdate`. */
  guidance?: Sources["guidance"];
  /** Asked before the first step of a run that has the `recall` tool. One capability at most has this. */
  recall?: Sources["recall"];
  /** One capability at most has this. */
  files?: Files;
  /** One capability at most has this. */
  channels?: Channels;
  /** What a decision in the inbox does to a proposal's subject. It commits with the decision. */
  proposals?: Partial<
    Record<ProposalKind, (tx: TenantTransaction, subjectId: string, decided: Decided) => Promise<void>>
  >;
  personalData?: PersonalData;
  sealed?: SealedTable[];
  /** Builds what a tenant that was imported needs besides its rows. It commits with them. */
  imported?(tx: Pick<TenantTransaction, "query">): Promise<void>;
  rollup?: Rollup;
  /** One capability at most has this. */
  ratings?(tenant: TenantAccess, runIds: string[]): ReturnType<Past["ratings"]>;
}

/** Keeps sums of the journal, in the transaction that appends to it. Every turn pays for this, and fails if it does. */
export type Rollup = (tx: Pick<TenantTransaction, "query">, commit: Commit) => Promise<void>;

export interface Commit {
  moments: Moment[];
  /** The sections that have subscribed to `commit`. */
  watchers: string[];
  /** A run's last step before this commit. It costs a trip to the database. */
  lastStep(runId: string): Promise<Event<"step.started"> | undefined>;
}

export interface Decided {
  approvalId: string;
  approved: boolean;
}

export interface Files {
  /** Those of `ids` that `user` may attach. The ids are as the client sent them. */
  find(tenant: TenantAccess, user: string, ids: string[]): Promise<Attachment[]>;
  /** A file as the turn's agent wants it. */
  attachment(turn: Turn, file: Attachment): Promise<FileText>;
  read(tenant: TenantAccess, id: string, signal: AbortSignal): ReturnType<TenantAccess["readFile"]>;
  content: StoredFiles["content"];
  add(tenant: TenantAccess, tx: TenantTransaction, user: string, file: Transfer): ReturnType<StoredFiles["add"]>;
}

/** What a capability keeps about people. */
export interface PersonalData {
  /** By their keys in a user's export. */
  exports: Record<string, (tenant: TenantAccess, user: string) => AsyncIterable<object>>;
  /** Runs before the user's sessions and row are deleted. `kept` has the ids of what the company has made its own. */
  erase(
    tx: TenantTransaction,
    user: string,
  ): Promise<{ erased: Record<string, number>; kept?: Record<string, string[]> }>;
  /** Deletes up to `limit` things, and says how many. */
  expire?(tx: TenantTransaction, cutoffs: Cutoffs, limit: number): Promise<number>;
}
