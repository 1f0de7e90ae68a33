import type { JsonObject } from "@arreio/core";
import { type Page, type PageRequest, pageOf } from "@arreio/runtime";
import { and, desc, eq, gt, lt, sql } from "drizzle-orm";
import type { Database, Orm } from "../database/database.ts";
import { bases, tenants } from "../database/tables.ts";
import { VersionMismatch } from "./admin.ts";

export type BaseRow = typeof bases.$inferSelect;
/** `tenants` counts those that are on it. */
export type BaseHead = Omit<BaseRow, "document"> & { tenants: number };

const LOCK = "select pg_advisory_xact_lock(hashtext('arreio base ' || $1))";
const HEAD = { name: bases.name, version: bases.version, createdAt: bases.createdAt };

/** The operator's configs. A version never changes, and a new one moves no tenant by itself. */
export class Bases {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Returns the version that holds the document: the newest, if nothing changed. */
  put(name: string, document: JsonObject, ifMatch?: (version: number) => boolean): Promise<number> {
    return this.#db.transaction(async ({ connection, orm }) => {
      connection.query(LOCK, [name]);
      const newest = await find(orm, name);
      if (ifMatch && !ifMatch(newest?.version ?? 0)) throw new VersionMismatch();
      if (newest && JSON.stringify(newest.document) === JSON.stringify(document)) return newest.version;
      const version = (newest?.version ?? 0) + 1;
      await orm.insert(bases).values({ name, version, document });
      return version;
    });
  }

  /** With no `version`, the newest. */
  find(name: string, version?: number): Promise<BaseRow | undefined> {
    return this.#db.control((orm) => find(orm, name, version));
  }

  /** The newest version of each, with the tenants on any. */
  async list(page: PageRequest): Promise<Page<BaseHead>> {
    const rows = await this.#db.control((orm) =>
      orm
        .selectDistinctOn([bases.name], { ...HEAD, tenants: tenantsWhere("t.base = bases.name") })
        .from(bases)
        .where(page.after === undefined ? undefined : gt(bases.name, page.after))
        .orderBy(bases.name, desc(bases.version))
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, ({ name }) => name);
  }

  /** Newest first. */
  async versions(name: string, page: PageRequest): Promise<Page<BaseHead>> {
    const rows = await this.#db.control((orm) =>
      orm
        .select({ ...HEAD, tenants: tenantsWhere("t.base = bases.name and t.base_version = bases.version") })
        .from(bases)
        .where(and(eq(bases.name, name), page.after === undefined ? undefined : lt(bases.version, Number(page.after))))
        .orderBy(desc(bases.version))
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, ({ version }) => version);
  }

  remove(name: string): Promise<"removed" | "missing" | "used"> {
    return this.#db.transaction(async ({ orm }) => {
      if ((await orm.select({ id: tenants.id }).from(tenants).where(eq(tenants.base, name)).limit(1)).length > 0)
        return "used";
      return (await orm.delete(bases).where(eq(bases.name, name)).returning(HEAD)).length > 0 ? "removed" : "missing";
    });
  }
}

function tenantsWhere(condition: string) {
  return sql<number>`(select count(*)::integer from arreio.tenants t where ${sql.raw(condition)})`;
}

async function find(orm: Orm, name: string, version?: number): Promise<BaseRow | undefined> {
  const where = and(eq(bases.name, name), version === undefined ? undefined : eq(bases.version, version));
  return (await orm.select().from(bases).where(where).orderBy(desc(bases.version)).limit(1))[0];
}
