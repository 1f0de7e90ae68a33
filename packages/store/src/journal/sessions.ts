import type { Event, JsonObject, SessionStatus } from "@arreio/core";
import { type Page, type PageRequest, pageOf, type Receipt, type TenantRef } from "@arreio/runtime";
import { and, desc, eq, inArray, lt, or, type SQL, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import type { Database, Transaction } from "../database/database.ts";
import { frequent } from "../database/frequent.ts";
import { amendReceipt, claimReceipt } from "../database/receipts.ts";
import { audit, events, sessions } from "../database/tables.ts";
import { append } from "./append.ts";
import { fromRows } from "./event-rows.ts";

const MAX_CACHED_OWNERS = 20_000;

const ADD_USER = frequent("insert into users (id) values ($1) on conflict do nothing");
const ADD_SESSION = frequent(`
  insert into sessions (id, user_id, agent, external_id, metadata, created_at, seq, channel)
  values ($1, $2, $3, $4, $5, $6, $7, $8)`);
const ANYTHING_OPEN = `
  select from runs where session_id = $1 and status <> 'ended'
  union all select from approvals where session_id = $1 and status = 'pending' limit 1`;

export type SessionRow = Omit<typeof sessions.$inferSelect, "driver">;
/** What never changes about a session. */
export type SessionOwner = Pick<SessionRow, "id" | "user" | "agent">;
export type NewSession = SessionOwner & {
  externalId?: string;
  metadata: JsonObject;
  channel?: string;
  fork?: Event<"session.forked"> & { seq: number };
};

/** The user has a session of another agent under this `externalId`, or has one at all where a fork was asked for. */
export class ExternalIdTaken extends Error {}

export interface SessionFilter {
  user?: string;
  agent?: string;
  externalId?: string;
  /** A number or a boolean is matched by its text. */
  metadata?: Record<string, string>;
  /** A piece of one of its user's messages. */
  text?: string;
  sessionStatus?: SessionStatus;
  /** Only those that were opened with one of these agents, or have been handed to one. */
  agents?: string[];
}

export class Sessions {
  readonly #db: Database;
  readonly #owners = new LRUCache<string, SessionOwner>({ max: MAX_CACHED_OWNERS });

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the user's existing session if one has that `externalId`, and the new one otherwise. */
  async create(tenant: TenantRef, session: NewSession, receipt?: Receipt): Promise<SessionRow> {
    const { id, user, agent, externalId = null, metadata, channel = null, fork } = session;
    const fresh = {
      status: "open",
      activeAgent: null,
      closed: null,
      seq: fork ? 1 : 0,
      createdAt: new Date(),
    } as const;
    const created = { id, user, agent, externalId, metadata, channel, ...fresh };
    const values = [
      id,
      user,
      agent,
      externalId && JSON.stringify(externalId),
      JSON.stringify(metadata),
      created.createdAt.toISOString(),
      created.seq,
      channel,
    ];

    const row = await this.#db.inTenant(tenant, async (tx) => {
      await claimReceipt(tx, receipt);
      tx.connection.query(ADD_USER, [user]);
      tx.connection.query(externalId === null ? ADD_SESSION : `${ADD_SESSION} on conflict do nothing`, values);
      const begin = () => fork && append(tx.connection, id, { events: [fork], runs: [] });
      if (externalId === null) {
        begin();
        return created;
      }

      const [found] = await tx.orm.select().from(sessions).where(matching({ user, externalId }));
      if (!found) throw new Error("The session was deleted while it was being looked up.");
      if (found.agent !== agent || (fork?.from && found.id !== id)) throw new ExternalIdTaken();
      if (found.id === id) begin();
      amendReceipt(tx, receipt, found.id);
      return decode(found);
    });
    return this.#remember(tenant, row);
  }

  async find(tenant: TenantRef, id: string): Promise<SessionRow | undefined> {
    const [row] = await this.#db.inTenant(tenant, ({ orm }) =>
      orm.select().from(sessions).where(eq(sessions.id, id)).execute(),
    );
    return row && this.#remember(tenant, decode(row));
  }

  /** May answer for a session that was deleted since, so use it only ahead of a write, which would notice. */
  async owner(tenant: TenantRef, id: string): Promise<SessionOwner | undefined> {
    return this.#owners.get(tenant.uid + id) ?? (await this.find(tenant, id));
  }

  /** Newest first. */
  async list(tenant: TenantRef, filter: SessionFilter, page: PageRequest): Promise<Page<SessionRow>> {
    const where = and(matching(filter), page.after === undefined ? undefined : lt(sessions.id, page.after));
    const rows = await this.#db.inTenant(tenant, ({ orm }) =>
      orm
        .select()
        .from(sessions)
        .where(where)
        .orderBy(desc(sessions.id))
        .limit(page.limit + 1)
        .execute(),
    );
    return pageOf(rows.map(decode), page, ({ id }) => id);
  }

  /** Deletes a session with its journal, unless a run or an approval of it is still open. Says whether it is gone. */
  async remove(tenant: TenantRef, id: string, actor: string): Promise<boolean> {
    this.#owners.delete(tenant.uid + id);
    return this.#db.inTenant(tenant, async (tx) => {
      tx.send(tx.orm.select({ id: sessions.id }).from(sessions).where(eq(sessions.id, id)).for("update"));
      const open = await tx.connection.query(ANYTHING_OPEN, [id]);
      if (open.length > 0) return false;
      const detail = await whatWasDone(tx, id);
      tx.send(tx.orm.delete(events).where(eq(events.sessionId, id)));
      tx.send(tx.orm.delete(sessions).where(eq(sessions.id, id)));
      tx.send(tx.orm.insert(audit).values({ actor, action: "session.delete", target: id, detail }));
      return true;
    });
  }

  #remember(tenant: TenantRef, row: SessionRow): SessionRow {
    this.#owners.set(tenant.uid + row.id, { id: row.id, user: row.user, agent: row.agent });
    return row;
  }
}

/** What the audit log keeps of a deleted session: its effects and who decided on them, with no arguments or text. */
async function whatWasDone({ orm }: Transaction, sessionId: string) {
  const kept = and(eq(events.sessionId, sessionId), inArray(events.type, ["call.started", "approval.decided"]));
  const read = fromRows(await orm.select().from(events).where(kept).orderBy(events.seq));
  const time = (at: number) => new Date(at).toISOString();
  return {
    effects: read.flatMap((event) =>
      event.type === "call.started" && event.effect !== "read" && event.attempt === 1
        ? { callId: event.callId, tool: event.tool, rule: event.rule, at: time(event.at) }
        : [],
    ),
    decisions: read.flatMap((event) =>
      event.type === "approval.decided"
        ? { callId: event.callId, status: event.status, by: event.by, at: time(event.at) }
        : [],
    ),
  };
}

export function matching({ user, agent, externalId, metadata = {}, text, sessionStatus, agents }: SessionFilter) {
  return and(
    ...Object.entries(metadata).map(([key, value]) => hasMetadata(key, value)),
    text === undefined ? undefined : hasMessage(text, eq(events.sessionId, sessions.id)),
    sessionStatus && eq(sessions.status, sessionStatus),
    agents && or(inArray(sessions.agent, agents), inArray(sessions.activeAgent, agents)),
    user === undefined ? undefined : eq(sessions.user, user),
    agent === undefined ? undefined : eq(sessions.agent, agent),
    externalId === undefined ? undefined : eq(sessions.externalId, JSON.stringify(externalId)),
  );
}

/** Word for word as the index on metadata has it. */
function searchable(json: SQL): SQL {
  return sql`regexp_replace(${json}::text, '\\\\u(0000|d[89a-f][0-9a-f]{2})', '\\\\ufffd', 'g')::jsonb`;
}

/** Whether the user wrote this, in any case, in one of the events `among`. A child run's input is a model's. */
export function hasMessage(text: string, among: SQL | undefined): SQL {
  const body = searchable(sql`${events.body}`);
  const piece = text.toWellFormed().replaceAll("\0", "\ufffd");
  return sql`exists (
    select from ${events} where ${among} and ${events.type} in ('input.received', 'input.added')
      and ${body} -> 'parent' is null and strpos(lower(${body} ->> 'text'), lower(${piece})) > 0)`;
}

function hasMetadata(key: string, text: string): SQL | undefined {
  const values = [text, ...[true, false, Number(text)].filter((value) => JSON.stringify(value) === text)];
  const has = (value: unknown) =>
    sql`${searchable(sql`metadata`)} @> ${searchable(sql`${JSON.stringify({ [key]: value })}`)}`;
  return and(sql`metadata::text <> '{}'`, or(...values.map(has)));
}

function decode(row: SessionRow): SessionRow {
  return { ...row, externalId: row.externalId && JSON.parse(row.externalId) };
}
