import type { Attachment, Config, Json, JsonObject, ModelMessage, ProposalKind, Spent } from "@arreio/core";
import type { Receipt, TenantRef } from "./journal.ts";

/** A tenant's rules at one moment. */
export interface TenantFacts extends TenantRef {
  suspended: boolean;
  /** The config's, and over them the operator's. */
  vars: JsonObject;
  /** Its own, and the operator's. */
  secrets: ReadonlyMap<string, string>;
  config: Config;
}

/** All that a capability may know and do, within one tenant. */
export interface TenantAccess extends TenantFacts {
  /** The only way to the tenant's tables. `work` must wait for nothing but its own queries. */
  transaction<Result>(work: (tx: TenantTransaction) => Promise<Result>, options?: TransactionOptions): Promise<Result>;
  providers: Providers;
  /** A stored file as text, for an admin's use. Nothing, if there is no such file. */
  readFile(id: string, signal: AbortSignal): Promise<(Attachment & FileText) | undefined>;
  files: StoredFiles;
  /** Encrypts and authenticates. The result opens only in this tenant and for the same `place`, and fits in a URL. */
  seal(text: string, place: string): string;
  open(sealed: string, place: string): string | undefined;
  /** The address of a `pageRoute` of this tenant. Nothing, if this process cannot know where it is reached. */
  pageUrl(path: string): string | undefined;
}

/** A table whose column `sealed` is made by `TenantAccess.seal`. A new key, or a move, seals each row afresh. */
export interface SealedTable {
  table: string;
  place(row: Record<string, string>): string;
  /** A condition in SQL, for rows that must not change just now. */
  busy?: string;
}

/** A file on its way in or out. `name` is one line and no path, and `type` is only what its sender said. */
export interface Transfer {
  name: string;
  type: string;
  content: Buffer;
}

export interface StoredFiles {
  /** Nothing, unless the user has such a file. */
  content(tx: TenantTransaction, user: string, id: string): Promise<Buffer | undefined>;
  /** Stores a file as the user's own, or says in a sentence why there is no room. */
  add(tx: TenantTransaction, user: string, file: Transfer): Promise<{ id: string } | { error: string }>;
}

export interface TransactionOptions {
  receipt?: Receipt;
  /** Takes turns with the tenant's other exclusive changes. `propose`, `withdraw` and `outdate` need it. */
  exclusive?: boolean;
}

/** Only `query` has to be waited for. If anything fails, nothing is committed. */
export interface TenantTransaction {
  query<Row = unknown>(text: string, params?: unknown[]): Promise<Row[]>;
  /** For a result that was not known when the transaction's receipt was made. */
  amendReceipt(result: string): void;
  /** Makes sure of the row in `users`. Only for a request of that user: a run must not bring an erased one back. */
  addUser(id: string): void;
  /** `detail` holds nothing that a user wrote, and a user's id only as `user`. */
  audit(actor: string, action: string, target: string, detail?: JsonObject): void;
  /** Asks the tenant's admins, in their inbox. Returns the approval's id. */
  propose(proposal: Proposal): string;
  /** Withdraws what is still pending about a subject. */
  withdraw(subjectId: string): void;
  /** Leaves a task for an entry of the section with this id. It holds ids and nothing else. */
  addTask(section: string, task: Task): void;
  /** Ends a call's wait for consent, now or when it begins. The call is made again, unless there is a `refusal`. */
  settleConsent(callId: string, refusal?: string): void;
  /** Has every process read the tenant afresh, and so ask for its guidance again. */
  outdate(): void;
}

export interface Proposal {
  kind: ProposalKind;
  /** What the capability knows it by. */
  subjectId: string;
  summary: string;
  /** Exactly what would take effect. */
  input: JsonObject;
  /** Whose words these are. The proposal is erased with them. */
  user?: string;
  sessionId?: string;
  runId?: string;
}

/** A section's job. It is kept outside the tenant's schema, so it holds ids and nothing else. */
export interface Task<Data = unknown> {
  /** The entry of the section that it is for. One entry's slow tasks hold up no other's. */
  name: string;
  data: Data;
  due?: number;
  /** While the entry has a task with this key, another is dropped. */
  key?: string;
}

/** What has not been used since these times is past the tenant's retention. */
export type Cutoffs = Partial<Record<"sessions" | "files" | "memory" | "audit" | "effects", Date>>;

/**
 * `error` is a sentence for the user. `cause` tells admins what failed behind it, or why a lesser way to the text was
 * taken. What was spent on models counts either way.
 */
export type FileText = Partial<Spent> & { cause?: string } & ({ text: string } | { error: string });

/** The tenant's providers, with their keys, behind the address guard and their breakers. No error holds a secret. */
export interface Providers {
  /** One call of a model in the config, with no tools and no retry. */
  ask(model: string, question: Question, signal: AbortSignal): Promise<Spent & ({ text: string } | { error: string })>;
  /** Posts once to `path` under a provider's base URL, and reads JSON back. Rejects with a `ProviderError`. */
  post(provider: string, path: string, body: JsonObject | FormData, signal: AbortSignal): Promise<Json>;
}

export interface Question {
  instructions: string;
  message: Extract<ModelMessage, { role: "user" }>;
}

export class ProviderError extends Error {
  /** The same request may succeed later. */
  readonly passing: boolean;

  constructor(message: string, passing: boolean) {
    super(message);
    this.passing = passing;
  }
}
