import { randomBytes } from "node:crypto";
import { type Page, type PageRequest, pageOf, type Receipt, type TenantRef } from "@arreio/runtime";
import { and, eq, gt, sql } from "drizzle-orm";
import { type Database, quote, roleOf, type Transaction } from "../database/database.ts";
import { claimReceipt } from "../database/receipts.ts";
import { audit, keys, tenants } from "../database/tables.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { Migrations } from "./migrations.ts";
import { Stamps } from "./stamps.ts";

export type TenantRow = typeof tenants.$inferSelect;
type NewTenant = Omit<typeof tenants.$inferInsert, "uid">;

/** A tenant, or another schema, already has this id. */
export class IdTaken extends Error {}

export const OPERATOR = "operator";

/** The operator's list of tenants. Each has a schema, and a role that alone can use it. */
export class Tenants {
  readonly stamps: Stamps;
  readonly #db: Database;
  readonly #migrations: Migrations;
  readonly #jobs: Jobs;

  constructor(db: Database, migrations: Migrations, jobs: Jobs) {
    this.stamps = new Stamps(db.backend);
    this.#db = db;
    this.#migrations = migrations;
    this.#jobs = jobs;
  }

  /** One transaction, so that a tenant exists whole or not at all. */
  create(row: NewTenant, adminKey: { id: string; hash: string }, receipt?: Receipt): Promise<void> {
    const { id } = row;
    return this.#db.transaction(async (tx) => {
      await claimReceipt(tx, receipt, "arreio.receipts");
      const tenant = await this.add(tx, row);
      if (receipt) tx.connection.query("update arreio.receipts set tenant_id = $1 where key = $2", [id, receipt.key]);
      while (await this.#migrations.applyNext(tx, tenant));

      tx.enter(tenant);
      tx.send(tx.orm.insert(keys).values({ ...adminKey, kind: "admin" }));
      tx.send(tx.orm.insert(audit).values({ actor: OPERATOR, action: "tenant.create", target: id, detail: {} }));
    });
  }

  /** Its row, its role and its schema, which is still empty. */
  async add({ connection, orm }: Transaction, row: NewTenant): Promise<TenantRef> {
    const tenant = { id: row.id, uid: randomBytes(12).toString("hex") };
    const added = await orm
      .insert(tenants)
      .values({ ...row, ...tenant })
      .onConflictDoNothing()
      .returning();
    const schemas = await connection.query("select from pg_namespace where nspname = $1", [row.id]);
    if (added.length === 0 || schemas.length > 0) throw new IdTaken();
    const role = roleOf(tenant);
    await connection.query(`
      create role ${role} nologin;
      grant ${role} to ${this.#migrations.gateway};
      create schema ${quote(row.id)} authorization ${role}`);
    return tenant;
  }

  async find(id: string): Promise<TenantRow | undefined> {
    const [row] = await this.#db.control((orm) => orm.select().from(tenants).where(eq(tenants.id, id)));
    return row;
  }

  async list(page: PageRequest, base?: string): Promise<Page<TenantRow>> {
    const after = page.after === undefined ? undefined : gt(tenants.id, page.after);
    const rows = await this.#db.control((orm) =>
      orm
        .select()
        .from(tenants)
        .where(and(after, base === undefined ? undefined : eq(tenants.base, base)))
        .orderBy(tenants.id)
        .limit(page.limit + 1),
    );
    return pageOf(rows, page, ({ id }) => id);
  }

  update(id: string, change: Partial<Pick<TenantRow, "vars" | "caps" | "suspended">>): Promise<TenantRow | undefined> {
    return this.#db.transaction(async (tx) => {
      const [row] = await tx.orm
        .update(tenants)
        .set({ ...change, revision: sql`${tenants.revision} + 1` })
        .where(eq(tenants.id, id))
        .returning();
      if (!row) return undefined;
      tx.enter(row);
      const { caps: limits, ...rest } = change;
      tx.send(
        tx.orm
          .insert(audit)
          .values({ actor: OPERATOR, action: "tenant.update", target: id, detail: { ...rest, limits } }),
      );
      return row;
    });
  }

  /** Drops the tenant's schema, role, leases and jobs. Says whether there was such a tenant. */
  remove(id: string): Promise<boolean> {
    return this.#db.transaction(async (tx) => {
      const [tenant]: (TenantRef | undefined)[] = await tx.orm.delete(tenants).where(eq(tenants.id, id)).returning();
      if (!tenant) return false;
      tx.enter(tenant);
      await tx.connection.query(`drop schema if exists ${quote(id)} cascade`);
      tx.leave();
      await tx.connection.query(`drop role ${roleOf(tenant)}`);
      await tx.connection.query("delete from arreio.leases where tenant_uid = $1", [tenant.uid]);
      await this.#jobs.removeAll(tx, tenant);
      return true;
    });
  }
}
