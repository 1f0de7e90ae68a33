import { duration, name } from "@arreio/core";
import { z } from "zod";
import { metadata, pageQuery, timestamp, userId } from "./common.ts";

const MAX_SECRET_CHARS = 65_536;
export const MAX_TOKEN_TTL = "30d";
const MAX_IDENTITIES = 50;

export const tenantId = z
  .string()
  .regex(
    /^[a-z0-9][a-z0-9_-]{0,62}$/,
    "must be 1 to 63 lower-case letters, digits, _ or -, starting with a letter or digit",
  )
  .refine((id) => !/^(pg_|arreio_|(arreio|public|pgboss|information_schema|extensions)$)/.test(id), {
    error: "is a name that Postgres or Arreio uses",
  });

const caps = {
  dailyUsd: z.number().nonnegative().optional(),
  monthlyUsd: z.number().nonnegative().optional(),
  concurrentRuns: z.int().min(1).max(100_000).describe("Further runs queue. One that waits is not counted.").optional(),
};
const limits = z.strictObject(caps).describe("Caps that the tenant cannot raise. They replace all earlier ones.");

export const newTenant = z.strictObject({
  id: tenantId,
  vars: metadata.optional(),
  limits: limits.optional(),
  base: name.describe("Its config starts as the newest version of this base.").optional(),
});
export const tenantChange = newTenant.pick({ vars: true, limits: true }).extend({ suspended: z.boolean().optional() });
export const baseRef = z.object({ name: z.string(), version: z.int() });
export const createdTenant = z.object({ id: z.string(), adminKey: z.string().describe("Shown once.") });
export const tenant = z
  .object({
    id: z.string(),
    vars: z.record(z.string(), z.unknown()),
    limits: z.object(caps),
    base: baseRef.nullable(),
    suspended: z.boolean(),
    schemaVersion: z.int(),
    migrationError: z.string().nullable(),
    createdAt: timestamp,
  })
  .meta({ id: "Tenant" });

const keyKind = z.enum(["admin", "service"]);
export const newKey = z.strictObject({ kind: keyKind });
export const key = z
  .object({ id: z.string(), kind: keyKind, createdAt: timestamp, revokedAt: timestamp.nullable() })
  .meta({ id: "Key" });
export const createdKey = z.object({ id: z.string(), kind: keyKind, key: z.string().describe("Shown once.") });

export const newToken = z.strictObject({
  user: userId,
  ttl: z
    .union(
      [
        duration(MAX_TOKEN_TTL),
        z
          .int()
          .min(1)
          .max(2_592_000)
          .transform((seconds) => seconds * 1000),
      ],
      {
        error: "must be a duration such as 15m, or a number of seconds, up to 30d",
      },
    )
    .prefault("1h"),
  agent: name.describe("Limits the token to sessions with this agent.").optional(),
});
export const token = z.object({ token: z.string(), expiresAt: timestamp });

export const newTicket = z
  .strictObject({
    sessionId: z.uuid().describe("For this session's events.").optional(),
    runId: z.uuid().describe("For this run's events.").optional(),
    ttl: duration("10m").prefault("1m"),
  })
  .refine(({ sessionId, runId }) => !(sessionId && runId), { path: ["runId"], error: "cannot stand beside sessionId" })
  .describe("With neither id, the ticket is for one WebSocket.");
export const ticketQuery = z.object({
  ticket: z.string().describe("From POST /tickets, in place of Authorization.").optional(),
});
export const ticket = z.object({
  ticket: z.string(),
  path: z.string().describe("The address that it opens, with the ticket in its query."),
  expiresAt: timestamp,
});

export const configVersion = z.object({ version: z.int(), createdAt: timestamp, createdBy: z.string() });
export const config = configVersion.extend({
  config: z.record(z.string(), z.unknown()).describe("As it was put."),
  base: baseRef.optional(),
  resolved: z.record(z.string(), z.unknown()).describe("The base with the overrides, which is what runs.").optional(),
});
export const appliedConfig = z.object({ version: z.int() });

export const secretChange = z.strictObject({ value: z.string().min(1).max(MAX_SECRET_CHARS) });
export const secret = z.object({ name: z.string(), updatedAt: timestamp }).meta({ id: "Secret" });

export const flagChange = z.strictObject({
  enabled: z.boolean(),
  users: z.array(userId).max(10_000).optional(),
  roles: z.array(name).max(100).optional(),
  percent: z.number().min(0).max(100).optional(),
});
export const flag = z
  .object({
    name: z.string(),
    ...flagChange.shape,
    overridden: z.boolean().describe("False for the config's default."),
  })
  .meta({ id: "Flag" });

const identities = z
  .record(name, userId)
  .refine((byChannel) => Object.keys(byChannel).length <= MAX_IDENTITIES, `can have at most ${MAX_IDENTITIES} entries`)
  .describe("The user's id on each channel, by the channel's name.");
export const userChange = z.strictObject({
  roles: z.array(name).max(100).optional(),
  attributes: metadata.optional(),
  identities: identities.optional(),
});
export const user = z
  .object({
    id: z.string(),
    roles: z.array(z.string()),
    attributes: z.record(z.string(), z.unknown()),
    identities: z.record(z.string(), z.string()),
    createdAt: timestamp,
  })
  .meta({ id: "User" });

export const userQuery = pageQuery.extend({
  prefix: userId.describe("Only those whose id starts with this.").optional(),
});

export const me = z
  .object({
    tenant: z.string(),
    credential: z.enum(["operator", "admin", "service", "token"]),
    user: z.string().nullable().describe("Null for a key that names no user."),
    roles: z.array(z.string()).describe("That user's."),
    admin: z.boolean(),
    staffOf: z.array(z.string()).describe("The agents whose escalated sessions that user answers."),
  })
  .meta({ id: "Me" });

export const auditQuery = pageQuery.extend({
  action: z
    .string()
    .regex(/^\w{1,50}(\.\w{1,50})?$/, "must be an action such as key.create, or its first word")
    .describe("An action such as key.create, or its first word.")
    .optional(),
});
export const auditEntry = z
  .object({
    id: z.string(),
    at: timestamp,
    actor: z.string().describe("operator, key:ID or user:ID."),
    action: z.string(),
    target: z.string(),
    detail: z.record(z.string(), z.unknown()),
  })
  .meta({ id: "AuditEntry" });

export type NewTenant = z.input<typeof newTenant>;
export type TenantChange = z.input<typeof tenantChange>;
export type CreatedTenant = z.infer<typeof createdTenant>;
export type Tenant = z.infer<typeof tenant>;
export type NewKey = z.input<typeof newKey>;
export type Key = z.infer<typeof key>;
export type CreatedKey = z.infer<typeof createdKey>;
export type NewToken = z.input<typeof newToken>;
export type Token = z.infer<typeof token>;
export type NewTicket = z.input<typeof newTicket>;
export type Ticket = z.infer<typeof ticket>;
export type ConfigVersion = z.infer<typeof configVersion>;
export type Config = z.infer<typeof config>;
export type AppliedConfig = z.infer<typeof appliedConfig>;
export type Secret = z.infer<typeof secret>;
export type FlagChange = z.input<typeof flagChange>;
export type Flag = z.infer<typeof flag>;
export type UserChange = z.input<typeof userChange>;
export type User = z.infer<typeof user>;
export type AuditEntry = z.infer<typeof auditEntry>;
export type Me = z.infer<typeof me>;
