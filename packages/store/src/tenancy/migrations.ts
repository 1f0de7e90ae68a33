import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { digest } from "@arreio/core";
import { Gone, type TenantRef, Unavailable } from "@arreio/runtime";
import { eq, lt, max } from "drizzle-orm";
import { INSUFFICIENT_PRIVILEGE, StartupError } from "../database/backend.ts";
import { type Database, quote, type Transaction } from "../database/database.ts";
import { INSTALL_PGVECTOR } from "../database/pgvector.ts";
import { tenants } from "../database/tables.ts";

const CONTROL_LOCK = "select pg_advisory_xact_lock(hashtext('arreio migrations'))";
const CONTROL_BOOKKEEPING = `
  create schema if not exists arreio;
  create table if not exists arreio.migrations (version integer primary key, applied_at timestamptz not null default now())`;

export interface MigrationReport {
  migrated: string[];
  failed: { tenant: string; error: string }[];
}

/** Two ordered series of SQL files. A schema's version is the number of them that it has had. */
export class Migrations {
  readonly #db: Database;
  readonly #control: string[];
  readonly #tenant: string[];
  #gateway = "";

  private constructor(db: Database, control: string[], tenant: string[]) {
    this.#db = db;
    this.#control = control;
    this.#tenant = tenant;
  }

  static async read(db: Database, folder: string): Promise<Migrations> {
    const series = async (name: string) => {
      const files = (await readdir(join(folder, name))).filter((file) => file.endsWith(".sql")).sort();
      return Promise.all(files.map((file) => readFile(join(folder, name, file), "utf8")));
    };
    return new Migrations(db, await series("control"), await series("tenant"));
  }

  get tenantVersion(): number {
    return this.#tenant.length;
  }

  /**
   * The role that stands between the server's and the tenants'. It is NOINHERIT, so the server can become a tenant
   * but holds none of a tenant's rights by itself, however its own role was made.
   */
  get gateway(): string {
    return this.#gateway;
  }

  async migrateControl(): Promise<void> {
    try {
      await this.#db.transaction(async (tx) => {
        await tx.connection.query(`${CONTROL_LOCK}; ${CONTROL_BOOKKEEPING}`);
        const applied = (await tx.connection.query("select version from arreio.migrations")).length;
        refuseNewer("control", applied, this.#control.length);
        for (const [index, sql] of this.#control.entries()) {
          if (index >= applied)
            await tx.connection.query(`${sql}\n; insert into arreio.migrations values (${index + 1})`);
        }
        const [newest] = await tx.orm.select({ version: max(tenants.schemaVersion) }).from(tenants);
        refuseNewer("tenant", newest?.version ?? 0, this.tenantVersion);
        await this.#ensureGateway(tx);
        await tx.connection.query(INSTALL_PGVECTOR);
      });
    } catch (error) {
      if ((error as { code?: string }).code !== INSUFFICIENT_PRIVILEGE) throw error;
      const reason = (error as Error).message;
      throw new StartupError(`The database role needs CREATEROLE, and CREATE on its database: ${reason}`);
    }
  }

  /** Visits only the tenants that are behind. One that fails is marked and left, and the rest go on. */
  async migrateTenants(): Promise<MigrationReport> {
    const behind = await this.#db.control((orm) =>
      orm.select().from(tenants).where(lt(tenants.schemaVersion, this.tenantVersion)).orderBy(tenants.id),
    );
    const report: MigrationReport = { migrated: [], failed: [] };
    for (const tenant of behind) {
      const error = await this.migrateTenant(tenant);
      if (error === undefined) report.migrated.push(tenant.id);
      else report.failed.push({ tenant: tenant.id, error });
    }
    return report;
  }

  /** Commits one migration at a time, so that an interrupted upgrade resumes. Returns the error, if one stopped it. */
  async migrateTenant(tenant: TenantRef): Promise<string | undefined> {
    try {
      for (let more = true; more; ) more = await this.#db.transaction((tx) => this.applyNext(tx, tenant));
      return undefined;
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      if (error instanceof Gone) return undefined;
      const migrationError = (error as Error).message;
      await this.#db.control((orm) => orm.update(tenants).set({ migrationError }).where(eq(tenants.uid, tenant.uid)));
      return migrationError;
    }
  }

  /** Applies the tenant's next migration, and says whether there are more. Its row's lock keeps other processes out. */
  async applyNext(tx: Transaction, tenant: TenantRef): Promise<boolean> {
    const thisTenant = eq(tenants.uid, tenant.uid);
    const [row] = await tx.orm.select({ version: tenants.schemaVersion }).from(tenants).where(thisTenant).for("update");
    if (!row) throw new Gone();
    const sql = this.#tenant[row.version];
    if (sql === undefined) return false;
    tx.enter(tenant);
    await tx.connection.query(sql);
    tx.leave();
    await tx.orm
      .update(tenants)
      .set({ schemaVersion: row.version + 1, migrationError: null })
      .where(thisTenant);
    return row.version + 1 < this.tenantVersion;
  }

  async #ensureGateway({ connection }: Transaction): Promise<void> {
    const [owner] = await connection.query("select current_database(), current_user");
    const name = `arreio_tenants_${digest(JSON.stringify(owner)).toLowerCase().replace(/\W/g, "_")}`;
    this.#gateway = quote(name);
    if ((await connection.query("select from pg_roles where rolname = $1", [name])).length > 0) return;
    await connection.query(`create role ${this.#gateway} nologin noinherit; grant ${this.#gateway} to current_user`);
  }
}

function refuseNewer(series: string, found: number, known: number): void {
  if (found <= known) return;
  throw new StartupError(
    `The database is newer than this release: it has had ${found} ${series} migrations, and this release knows ${known}.`,
  );
}
