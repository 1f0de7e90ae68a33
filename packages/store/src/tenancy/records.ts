import type { Spending } from "@arreio/core";
import { type Page, type PageRequest, pageOf, type TenantRef } from "@arreio/runtime";
import { and, desc, eq, gt, isNull, lt, sql } from "drizzle-orm";
import type { Database, Orm } from "../database/database.ts";
import { audit, configs, effects, flags, keys, secrets, users } from "../database/tables.ts";
import { readSpending, sumEvals } from "../journal/spending.ts";
import { readUsers, type UserRow } from "./users.ts";

export type KeyRow = typeof keys.$inferSelect;
export type ConfigRow = typeof configs.$inferSelect;

/** Reads what a tenant's admins have set. */
export class Records {
  readonly #db: Database;
  readonly #tenant: TenantRef;

  constructor(db: Database, tenant: TenantRef) {
    this.#db = db;
    this.#tenant = tenant;
  }

  /** All that applies to every user of the tenant. */
  rules() {
    return this.#read(async (orm) => {
      const [[latest], flagRows, secretRows] = await Promise.all([
        orm.select({ version: configs.version }).from(configs).orderBy(desc(configs.version)).limit(1).execute(),
        orm.select().from(flags).execute(),
        orm.select().from(secrets).orderBy(secrets.name).execute(),
      ]);
      return { configVersion: latest?.version ?? 0, flags: flagRows, secrets: secretRows };
    });
  }

  async liveKey(hash: string): Promise<KeyRow | undefined> {
    const live = and(eq(keys.hash, hash), isNull(keys.revokedAt));
    return (await this.#read((orm) => orm.select().from(keys).where(live)))[0];
  }

  async user(id: string): Promise<UserRow | undefined> {
    return (await this.#read((orm) => readUsers(orm, eq(users.id, id), 1)))[0];
  }

  async config(version: number): Promise<ConfigRow | undefined> {
    return (await this.#read((orm) => orm.select().from(configs).where(eq(configs.version, version))))[0];
  }

  async keys(page: PageRequest): Promise<Page<KeyRow>> {
    const after = page.after === undefined ? undefined : gt(keys.id, page.after);
    const rows = await this.#read((orm) =>
      orm
        .select()
        .from(keys)
        .where(after)
        .orderBy(keys.id)
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, ({ id }) => id);
  }

  async users(prefix: string | undefined, page: PageRequest): Promise<Page<UserRow>> {
    const where = and(
      prefix === undefined ? undefined : sql`starts_with(${users.id}, ${prefix})`,
      page.after === undefined ? undefined : gt(users.id, page.after),
    );
    const rows = await this.#read((orm) => readUsers(orm, where, page.limit + 1));
    return pageOf(rows, page, ({ id }) => id);
  }

  /** Newest first. */
  async configVersions(page: PageRequest): Promise<Page<Omit<ConfigRow, "document" | "extension">>> {
    const { version, createdAt, createdBy } = configs;
    const after = page.after === undefined ? undefined : lt(version, Number(page.after));
    const rows = await this.#read((orm) =>
      orm
        .select({ version, createdAt, createdBy })
        .from(configs)
        .where(after)
        .orderBy(desc(version))
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, (row) => row.version);
  }

  /** Newest first. */
  async audit(action: string | undefined, page: PageRequest): Promise<Page<typeof audit.$inferSelect>> {
    const where = and(
      action === undefined ? undefined : sql`starts_with(${audit.action} || '.', ${`${action}.`})`,
      page.after === undefined ? undefined : lt(audit.id, Number(page.after)),
    );
    const rows = await this.#read((orm) =>
      orm
        .select()
        .from(audit)
        .where(where)
        .orderBy(desc(audit.id))
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, ({ id }) => id);
  }

  /** Newest first. */
  async effects(tool: string | undefined, page: PageRequest): Promise<Page<typeof effects.$inferSelect>> {
    const where = and(
      tool === undefined ? undefined : eq(effects.tool, tool),
      page.after === undefined ? undefined : lt(effects.callId, page.after),
    );
    const rows = await this.#read((orm) =>
      orm
        .select()
        .from(effects)
        .where(where)
        .orderBy(desc(effects.callId))
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, ({ callId }) => callId);
  }

  /** In USD, day by day. */
  spending(user: string): Promise<{ day: string; usd: number }[]> {
    const text = "select day::text, usd from spending where account = 'user:' || $1 order by day";
    return this.#db.inTenant(this.#tenant, ({ connection }) => connection.query(text, [user]) as Promise<never[]>);
  }

  /** What evals cost from the day `since`, and before the day `until`. */
  async evalSpending(since = "-infinity", until = "infinity"): Promise<number> {
    return this.#db.inTenant(this.#tenant, ({ connection }) => sumEvals(connection, since, until));
  }

  /** On a day and in its month. */
  tenantSpending(day: string): Promise<Spending> {
    return this.#db.inTenant(this.#tenant, ({ connection }) => readSpending(connection, "", day, true));
  }

  #read<Result>(work: (orm: Orm) => Promise<Result>): Promise<Result> {
    return this.#db.inTenant(this.#tenant, async ({ orm }) => await work(orm));
  }
}
