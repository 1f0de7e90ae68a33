import type { RunFilter } from "@arreio/contract";
import { type PageRequest, type Past, pageOf, type TenantRef } from "@arreio/runtime";
import { and, arrayContains, between, countDistinct, desc, eq, gte, isNull, lt, lte, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database/database.ts";
import { events, runs, sessions } from "../database/tables.ts";
import { hasMessage, matching } from "./sessions.ts";

const ITS_EVENTS = and(
  eq(events.sessionId, runs.sessionId),
  between(events.seq, runs.firstSeq, runs.lastSeq),
  eq(events.runId, runs.id),
);

/** For `runs` joined with `sessions`. */
export function matchingRuns(filter: RunFilter): SQL | undefined {
  const { user, agent, metadata, text, tool, status, stopReason, minCostUsd, maxCostUsd, since, until } = filter;
  return and(
    matching({ user, agent, metadata }),
    text === undefined ? undefined : hasMessage(text, ITS_EVENTS),
    status && eq(runs.status, status),
    stopReason && eq(runs.stopReason, stopReason),
    tool === undefined ? undefined : arrayContains(runs.tools, [tool]),
    minCostUsd === undefined ? undefined : gte(runs.costUsd, minCostUsd),
    maxCostUsd === undefined ? undefined : lte(runs.costUsd, maxCostUsd),
    since === undefined ? undefined : gte(runs.createdAt, new Date(since)),
    until === undefined ? undefined : lt(runs.createdAt, new Date(until)),
  );
}

const itsSession = eq(sessions.id, runs.sessionId);

/** Finds recorded runs to replay or to score. */
export class RunSearch {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  sessions(tenant: TenantRef, filter: RunFilter, page: PageRequest): ReturnType<Past["sessions"]> {
    const where = and(matchingRuns(filter), page.after === undefined ? undefined : lt(runs.sessionId, page.after));
    return this.#db.inTenant(tenant, async ({ orm }) => {
      const rows = await orm
        .select({ id: runs.sessionId, runs: sql<string[]>`json_agg(${runs.id})` })
        .from(runs)
        .innerJoin(sessions, itsSession)
        .where(where)
        .groupBy(runs.sessionId)
        .orderBy(desc(runs.sessionId))
        .limit(page.limit + 1);
      const count = { all: countDistinct(runs.sessionId) };
      const [{ all } = { all: 0 }] = await orm.select(count).from(runs).innerJoin(sessions, itsSession).where(where);
      return { ...pageOf(rows, page, ({ id }) => id), left: Math.max(0, all - page.limit) };
    });
  }

  sample(tenant: TenantRef, filter: RunFilter, size: number): ReturnType<Past["sample"]> {
    const { id, sessionId, firstSeq, lastSeq } = runs;
    return this.#db.inTenant(tenant, ({ orm }) =>
      orm
        .select({ id, sessionId, firstSeq, lastSeq, user: sessions.user })
        .from(runs)
        .innerJoin(sessions, itsSession)
        .where(and(matchingRuns(filter), eq(runs.status, "ended"), eq(runs.kind, "agent"), isNull(runs.parentId)))
        .orderBy(sql`md5(${runs.id}::text)`)
        .limit(size)
        .execute(),
    );
  }
}
