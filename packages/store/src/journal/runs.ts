import type { RunFilter } from "@arreio/contract";
import { type Event, type EventType, type Message, messagesByRun, SPOKEN } from "@arreio/core";
import { type Page, type PageRequest, pageOf, type TenantRef } from "@arreio/runtime";
import { and, between, desc, eq, getTableColumns, gte, inArray, isNull, lt, or, type SQL, sql } from "drizzle-orm";
import type { Database, Transaction } from "../database/database.ts";
import { events, runs, sessions } from "../database/tables.ts";
import { eventsAt, fromRows } from "./event-rows.ts";
import { matchingRuns } from "./run-search.ts";
import { matching, type SessionFilter } from "./sessions.ts";

const MAX_SEQ = 2 ** 31 - 1;

/** A run with its session's owner, and how it ended or what it waits for. */
export type RunRow = typeof runs.$inferSelect & {
  user: string;
  agent: string;
  /** The session's last event. */
  head: number;
  wait?: Event<"run.waiting">;
  end?: Event<"run.ended">;
};

export class Runs {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async find(tenant: TenantRef, id: string): Promise<RunRow | undefined> {
    return (await this.#select(tenant, eq(runs.id, id), desc(runs.id), 1))[0];
  }

  /** Newest first. */
  async list(tenant: TenantRef, filter: RunFilter, visible: SessionFilter, page: PageRequest): Promise<Page<RunRow>> {
    const where = and(
      matchingRuns(filter),
      matching(visible),
      page.after === undefined ? undefined : lt(runs.id, page.after),
    );
    return pageOf(await this.#select(tenant, where, desc(runs.id), page.limit + 1), page, ({ id }) => id);
  }

  /** In order of arrival, starting with the run whose input is at `seq` or after. */
  ofSession(tenant: TenantRef, sessionId: string, seq: number, limit: number): Promise<RunRow[]> {
    const where = and(eq(runs.sessionId, sessionId), gte(runs.firstSeq, seq));
    return this.#select(tenant, where, sql`${runs.firstSeq}`, limit);
  }

  /** Those that the session's user started, newest first. */
  latest(tenant: TenantRef, sessionId: string, limit: number): Promise<(typeof runs.$inferSelect)[]> {
    const where = and(eq(runs.sessionId, sessionId), isNull(runs.parentId));
    return this.#db.inTenant(tenant, ({ orm }) =>
      orm.select().from(runs).where(where).orderBy(desc(runs.firstSeq)).limit(limit).execute(),
    );
  }

  /** A session's last `limit` events of these types, from `seq` on, in order. */
  async lastEvents<Type extends Exclude<EventType, "run.ended">>(
    tenant: TenantRef,
    sessionId: string,
    { types, seq, limit }: { types: Type[]; seq: number; limit: number },
  ): Promise<(Event<Type> & { seq: number })[]> {
    const where = and(eq(events.sessionId, sessionId), gte(events.seq, seq), inArray(events.type, types));
    const rows = await this.#db.inTenant(tenant, ({ orm }) =>
      orm.select().from(events).where(where).orderBy(desc(events.seq)).limit(limit).execute(),
    );
    return fromRows(rows.reverse()) as never[];
  }

  /** What was said in and between up to `limit` runs, from `seq` on. Each run's is keyed by the `seq` of its input. */
  messages(
    tenant: TenantRef,
    sessionId: string,
    seq: number,
    limit: number,
  ): Promise<[seq: number, messages: Message[]][]> {
    return this.#db.inTenant(tenant, async ({ orm }) => {
      const chosen = await orm
        .select()
        .from(runs)
        .where(
          and(eq(runs.sessionId, sessionId), gte(runs.firstSeq, seq), or(isNull(runs.parentId), eq(runs.kind, "undo"))),
        )
        .orderBy(runs.firstSeq)
        .limit(limit);
      const lastChosen = chosen.length < limit ? MAX_SEQ : (chosen.at(-1)?.firstSeq ?? 0);
      const last = Math.max(lastChosen, ...chosen.map((run) => (run.status === "ended" ? run.lastSeq : MAX_SEQ)));
      // A run's end may take its text from the step before it.
      const beforeEnd = inArray(
        events.seq,
        chosen.map(({ lastSeq }) => lastSeq - 1),
      );
      const rows = await orm
        .select()
        .from(events)
        .where(
          and(
            eq(events.sessionId, sessionId),
            between(events.seq, seq, last),
            or(inArray(events.type, SPOKEN), beforeEnd),
          ),
        )
        .orderBy(events.seq);

      const read = fromRows(rows);
      const said = messagesByRun(read);
      const alone = read.filter(
        (event) =>
          event.type === "session.forked" ||
          (event.type === "message.added" && event.from !== "flow" && event.seq < lastChosen),
      );
      return [
        ...alone.map(({ seq, runId }) => [seq, runId] as const),
        ...chosen.map(({ firstSeq, id }) => [firstSeq, id] as const),
      ]
        .sort(([a], [b]) => a - b)
        .map(([first, id]) => [first, said.get(id) ?? []]);
    });
  }

  #select(tenant: TenantRef, where: SQL | undefined, order: SQL, limit: number): Promise<RunRow[]> {
    return this.#db.inTenant(tenant, async (tx) => {
      const rows = await tx.orm
        .select({ ...getTableColumns(runs), user: sessions.user, agent: sessions.agent, head: sessions.seq })
        .from(runs)
        .innerJoin(sessions, eq(sessions.id, runs.sessionId))
        .where(where)
        .orderBy(order)
        .limit(limit);
      return withEnds(tx, rows);
    });
  }
}

async function withEnds(tx: Transaction, rows: RunRow[]): Promise<RunRow[]> {
  const settled = rows.filter(({ status }) => status === "ended" || status === "waiting");
  const eventAt = await eventsAt(
    tx,
    settled.map(({ sessionId, lastSeq }) => [sessionId, [lastSeq - 1, lastSeq]]),
  );
  return rows.map((row) => ({
    ...row,
    end: eventAt(row.sessionId, row.lastSeq, "run.ended"),
    wait: eventAt(row.sessionId, row.lastSeq, "run.waiting"),
  }));
}
