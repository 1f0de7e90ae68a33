import type {
  ApprovalKind,
  ApprovalStatus,
  Author,
  CallStatus,
  Caps,
  Flag,
  Json,
  JsonObject,
  ProposalKind,
  RunKind,
  RunStatus,
  SessionStatus,
  StopReason,
} from "@arreio/core";
import {
  bigint,
  boolean,
  customType,
  doublePrecision,
  integer,
  json,
  pgSchema,
  pgTable,
  smallint,
  text,
  timestamp,
  uuid,
} from "drizzle-orm/pg-core";

// The migrations define these tables; this is only how queries see them.

const time = (name: string) => timestamp(name, { withTimezone: true });
const createdAt = () => time("created_at").notNull().defaultNow();
const count = (name: string) => bigint(name, { mode: "number" }).notNull();
/** JSON that may be a bare string, which drizzle's own column would parse a second time. It is stored in a list of one. */
const wrapped = <Value>(name: string) =>
  customType<{ data: Value; driverData: string | [Value] }>({
    dataType: () => "json",
    toDriver: (value) => JSON.stringify([value]),
    fromDriver: (stored) => stored[0] as Value,
  })(name);
const secretColumns = () => ({
  name: text("name").primaryKey(),
  sealed: text("sealed").notNull(),
  updatedAt: time("updated_at").notNull().defaultNow(),
});

const control = pgSchema("arreio");

export const tenants = control.table("tenants", {
  id: text("id").primaryKey(),
  uid: text("uid").notNull(),
  vars: json("vars").$type<JsonObject>().notNull(),
  suspended: boolean("suspended").notNull().default(false),
  caps: json("caps").$type<Caps>().notNull().default({}),
  base: text("base"),
  baseVersion: integer("base_version"),
  revision: integer("revision").notNull().default(0),
  schemaVersion: integer("schema_version").notNull().default(0),
  migrationError: text("migration_error"),
  createdAt: createdAt(),
});

export const bases = control.table("bases", {
  name: text("name").notNull(),
  version: integer("version").notNull(),
  document: json("document").$type<JsonObject>().notNull(),
  createdAt: createdAt(),
});
export type Base = Omit<typeof bases.$inferSelect, "createdAt">;

export const operatorSecrets = control.table("secrets", secretColumns());

// A tenant's tables name no schema: the transaction's search path decides whose they are.

export const keys = pgTable("keys", {
  id: uuid("id").primaryKey(),
  kind: text("kind").$type<"admin" | "service">().notNull(),
  hash: text("hash").notNull(),
  createdAt: createdAt(),
  revokedAt: time("revoked_at"),
});

export const users = pgTable("users", {
  id: text("id").primaryKey(),
  roles: json("roles").$type<string[]>(),
  attributes: json("attributes").$type<JsonObject>().notNull().default({}),
  createdAt: createdAt(),
});

export const configs = pgTable("configs", {
  version: integer("version").primaryKey(),
  document: json("document").$type<JsonObject>().notNull(),
  extension: json("extension").$type<{ own: JsonObject; base: Base }>(),
  createdBy: text("created_by").notNull(),
  createdAt: createdAt(),
});

export const secrets = pgTable("secrets", secretColumns());

export const flags = pgTable("flags", {
  name: text("name").primaryKey(),
  flag: json("flag").$type<Flag>().notNull(),
});

export const audit = pgTable("audit", {
  id: bigint("id", { mode: "number" }).primaryKey().generatedAlwaysAsIdentity(),
  at: time("at").notNull().defaultNow(),
  actor: text("actor").notNull(),
  action: text("action").notNull(),
  target: text("target").notNull(),
  detail: json("detail").$type<Record<string, unknown>>().notNull(),
});

export const sessions = pgTable("sessions", {
  id: uuid("id").primaryKey(),
  user: text("user_id").notNull(),
  agent: text("agent").notNull(),
  externalId: text("external_id"),
  metadata: json("metadata").$type<JsonObject>().notNull(),
  seq: integer("seq").notNull().default(0),
  driver: text("driver"),
  channel: text("channel"),
  status: text("status").$type<SessionStatus>().notNull().default("open"),
  activeAgent: text("active_agent"),
  closed: json("closed").$type<{ reason: string; from: Author | "user"; at: string }>(),
  createdAt: createdAt(),
});

export const events = pgTable("events", {
  sessionId: uuid("session_id").notNull(),
  runId: uuid("run_id").notNull(),
  at: time("at").notNull(),
  seq: integer("seq").notNull(),
  version: smallint("version").notNull(),
  type: text("type").notNull(),
  body: json("body").$type<Record<string, unknown>>().notNull(),
});

export const runs = pgTable("runs", {
  id: uuid("id").primaryKey(),
  sessionId: uuid("session_id").notNull(),
  kind: text("kind").$type<RunKind>().notNull(),
  status: text("status").$type<RunStatus>().notNull(),
  stopReason: text("stop_reason").$type<StopReason>(),
  firstSeq: integer("first_seq").notNull(),
  lastSeq: integer("last_seq").notNull(),
  inputTokens: count("input_tokens"),
  outputTokens: count("output_tokens"),
  cacheReadTokens: count("cache_read_tokens"),
  cacheWriteTokens: count("cache_write_tokens"),
  costUsd: doublePrecision("cost_usd"),
  createdAt: time("created_at").notNull(),
  endedAt: time("ended_at"),
  parentId: uuid("parent_id"),
  tools: text("tools").array().notNull(),
});

export const approvals = pgTable("approvals", {
  id: uuid("id").primaryKey(),
  sessionId: uuid("session_id").notNull(),
  callId: uuid("call_id").notNull(),
  kind: text("kind").$type<ApprovalKind>().notNull(),
  status: text("status").$type<ApprovalStatus>().notNull(),
  user: text("user_id").notNull(),
  deciders: text("deciders").array().notNull(),
  requestedSeq: integer("requested_seq").notNull(),
  decidedSeq: integer("decided_seq"),
  decidedBy: text("decided_by"),
});

export const proposals = pgTable("proposals", {
  id: uuid("id").primaryKey(),
  kind: text("kind").$type<ProposalKind>().notNull(),
  subjectId: uuid("subject_id").notNull(),
  status: text("status").$type<ApprovalStatus>().notNull().default("pending"),
  summary: wrapped<string>("summary").notNull(),
  input: json("input").$type<JsonObject>().notNull(),
  user: text("user_id"),
  sessionId: uuid("session_id"),
  runId: uuid("run_id"),
  createdAt: createdAt(),
  decidedAt: time("decided_at"),
  decidedBy: text("decided_by"),
  reason: wrapped<string>("reason"),
});

export const identities = pgTable("identities", {
  channel: text("channel").notNull(),
  sender: text("sender").notNull(),
  user: text("user_id").notNull(),
});

export const effects = pgTable("effects", {
  callId: uuid("call_id").primaryKey(),
  tool: text("tool").notNull(),
  at: time("at").notNull(),
  status: text("status").$type<CallStatus>().notNull(),
  businessKey: wrapped<Json>("business_key"),
  approver: text("approver"),
});
