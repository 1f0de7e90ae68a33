import type { Caps, JsonObject } from "@arreio/core";
import type { Capability, SealedTable, TenantRef } from "@arreio/runtime";
import { eq } from "drizzle-orm";
import type { Connection } from "../database/backend.ts";
import { type Database, quote, type Transaction } from "../database/database.ts";
import { audit, tenants } from "../database/tables.ts";
import type { CarriedJob, Jobs } from "../jobs/jobs.ts";
import type { Migrations } from "./migrations.ts";
import { type Reseal, resealAll } from "./reseal.ts";
import { OPERATOR, type Tenants } from "./tenants.ts";

const ROWS_PER_PIECE = 100;
/** A row with bytes may be a whole file. */
const LARGE_ROWS_PER_PIECE = 4;

/** Each after those that it refers to. The order in which they were made would not outlast a restore from a dump. */
const TABLES = `
  with recursive placed (id, path) as (
    select oid, array[oid] from pg_class where relnamespace = to_regnamespace(quote_ident(current_schema())) and relkind = 'r'
    union all
    select conrelid, path || conrelid from placed join pg_constraint on confrelid = id and conrelid <> all(path))
  select relname as name, exists (select from pg_attribute where attrelid = id and atttypid = 'bytea'::regtype) as large
  from placed join pg_class on oid = id group by id, relname order by max(cardinality(path)), relname`;
const RESET_IDENTITIES = `
  select format('select setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) from %1$I', table_name, column_name) as sql
  from information_schema.columns where table_schema = current_schema() and is_identity = 'YES'`;
/** So that a row's text is the same on any server. */
const PLAIN_FORMATS = "set local datestyle = 'ISO'; set local bytea_output = 'hex'; set local extra_float_digits = 3";

/** The classes of error for bad data and for broken constraints. */
const BAD_ROWS = /^2[23]/;

export interface ArchiveHead {
  id: string;
  vars: JsonObject;
  caps: Caps;
  base: string | null;
  baseVersion: number | null;
  schemaVersion: number;
}

/** Rows as Postgres writes them in text, or the tenant's timers and tasks. */
export type Piece = { table: string; rows: string[] } | { jobs: CarriedJob[] };

/** `reseal` takes a value from one key to the other. Places leave out the tenant's `uid`, which a move changes. */
export type Sealing = { tables: SealedTable[]; reseal(tenant: TenantRef): Reseal };

/** The tenant is not suspended, or its runs have not all come to rest. */
export class NotAtRest extends Error {}

export class BadArchive extends Error {}

/** Takes a whole tenant out of one installation and into another. */
export class Archives {
  readonly #db: Database;
  readonly #tenants: Tenants;
  readonly #migrations: Migrations;
  readonly #jobs: Jobs;

  constructor(db: Database, all: Tenants, migrations: Migrations, jobs: Jobs) {
    this.#db = db;
    this.#tenants = all;
    this.#migrations = migrations;
    this.#jobs = jobs;
  }

  /** All of it is as of one moment. */
  export(tenant: TenantRef, sealing: Sealing, write: (part: ArchiveHead | Piece) => Promise<void>): Promise<void> {
    return this.#db.transaction(async (tx) => {
      const { connection } = tx;
      connection.query(`set transaction isolation level repeatable read, read only; ${PLAIN_FORMATS}`);
      const [row] = await tx.orm.select().from(tenants).where(eq(tenants.uid, tenant.uid));
      const leases = await connection.query("select from arreio.leases where tenant_uid = $1", [tenant.uid]);
      if (!row?.suspended) throw new NotAtRest("Suspend the tenant first, or its runs would go on in two places.");
      if (leases.length > 0) throw new NotAtRest("Some of its runs are still coming to rest. Try again in a moment.");

      const { id, vars, caps, base, baseVersion, schemaVersion } = row;
      await write({ id, vars, caps, base, baseVersion, schemaVersion });
      await write({ jobs: await this.#jobs.readAll(tx, tenant) });
      tx.enter(tenant);
      for (const { name, large } of (await connection.query(TABLES)) as { name: string; large: boolean }[]) {
        const place = sealing.tables.find(({ table }) => table === name)?.place;
        const size = large ? LARGE_ROWS_PER_PIECE : ROWS_PER_PIECE;
        for await (const rows of batchesOf(connection, name, place ? ", *" : "", size)) {
          const carried = ({ text, sealed = "", ...columns }: Record<string, string>) => {
            const resealed = place && sealing.reseal(tenant)(sealed, place(columns));
            return resealed ? `${text}`.replace(sealed, resealed) : `${text}`;
          };
          await write({ table: name, rows: rows.map(carried) });
        }
      }
    });
  }

  /** One transaction. The tenant arrives suspended, and is brought up to this release. `keyId` is that of its new key. */
  async import(
    { schemaVersion, ...head }: ArchiveHead,
    pieces: AsyncIterable<Piece>,
    sealing: Sealing & { keyId: string },
    finishers: NonNullable<Capability["imported"]>[],
  ): Promise<void> {
    if (schemaVersion > this.#migrations.tenantVersion)
      throw new BadArchive("It was made by a newer release than this server's.");
    const imported = this.#db.transaction(async (tx) => {
      const { connection } = tx;
      const tenant = await this.#tenants.add(tx, { ...head, suspended: true });
      for (let version = 0; version < schemaVersion; version++) await this.#migrations.applyNext(tx, tenant);
      await this.#load(tx, tenant, pieces);
      while (await this.#migrations.applyNext(tx, tenant));

      tx.enter(tenant);
      await resealAll((work) => work(connection), sealing.tables, sealing.keyId, sealing.reseal(tenant));
      const query = <Row>(text: string, params?: unknown[]) => connection.query(text, params) as Promise<Row[]>;
      for (const finish of finishers) await finish({ query });
      tx.send(tx.orm.insert(audit).values({ actor: OPERATOR, action: "tenant.import", target: tenant.id, detail: {} }));
    });
    await imported.catch((error) => {
      // Postgres's own words would quote the row.
      throw BAD_ROWS.test(error.code) ? new BadArchive("Some of its rows do not fit their tables.") : error;
    });
  }

  async #load(tx: Transaction, tenant: TenantRef, pieces: AsyncIterable<Piece>): Promise<void> {
    const { connection } = tx;
    tx.enter(tenant);
    const known = ((await connection.query(TABLES)) as { name: string }[]).map(({ name }) => name);
    const jobs: CarriedJob[][] = [];
    for await (const piece of pieces) {
      if ("jobs" in piece) jobs.push(piece.jobs);
      else if (known.includes(piece.table)) await insert(connection, tenant, piece.table, piece.rows);
      else throw new BadArchive(`It has a table that its version has not: ${piece.table}.`);
    }
    for (const { sql } of (await connection.query(RESET_IDENTITIES)) as { sql: string }[]) connection.query(sql);
    tx.leave();
    await this.#jobs.restore(tx, tenant, jobs.flat());
  }
}

async function* batchesOf(connection: Connection, table: string, columns: string, size: number) {
  connection.query(`declare rows no scroll cursor for select t::text as text ${columns} from ${quote(table)} t`);
  const next = () => connection.query(`fetch ${size} from rows`, []) as Promise<Record<string, string>[]>;
  for (let rows = await next(); rows.length > 0; rows = await next()) yield rows;
  connection.query("close rows");
}

async function insert(connection: Connection, { id }: TenantRef, name: string, rows: string[]): Promise<void> {
  const table = `${quote(id)}.${quote(name)}`;
  // Without the offset, each row would be parsed once for each of its columns.
  const parsed = `select text::${table} as parsed from json_array_elements_text($1::text::json) text offset 0`;
  const text = `insert into ${table} overriding system value select (parsed).* from (${parsed}) all_rows`;
  await connection.query(text, [JSON.stringify(rows)]);
}
