import { Gone, type TenantRef } from "@arreio/runtime";
import { DrizzleQueryError } from "drizzle-orm";
import { drizzle, type PgRemoteDatabase } from "drizzle-orm/pg-proxy";
import type { Backend, Connection } from "./backend.ts";
import { frequent } from "./frequent.ts";

/** No such role, or no such table: what a transaction meets after or while its tenant is dropped. */
const SIGNS_OF_DELETION = ["22023", "42P01"];
const TENANT = "select from arreio.tenants where uid = $1";
const LEAVE = ["set local role none", "set local search_path to default"].map(frequent);

export type Orm = PgRemoteDatabase;

export function quote(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

export function roleOf({ uid }: TenantRef): string {
  return quote(`arreio_${uid}`);
}

/** `pg_temp` is named last, or a temporary table could stand in for the next tenant's own. */
function enter(tenant: TenantRef): string[] {
  return [`set local role ${roleOf(tenant)}`, `set local search_path = ${quote(tenant.id)}, pg_temp`];
}

function ormOn(connection: Connection): Orm {
  return drizzle(async (text, params, method) => ({
    rows: await connection.query(text, params, method === "all" ? "array" : undefined),
  }));
}

export class Transaction {
  readonly connection: Connection;
  #orm: Orm | undefined;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  get orm(): Orm {
    this.#orm ??= ormOn(this.connection);
    return this.#orm;
  }

  /** Sends a statement without waiting for it. If it fails, so does the transaction. */
  send(statement: { execute(): Promise<unknown> }): void {
    statement.execute().catch(() => {});
  }

  /** From here on, the transaction reaches this tenant's tables and no others. */
  enter(tenant: TenantRef): void {
    for (const text of enter(tenant)) this.connection.query(text, []);
  }

  /**
   * From here on, it reaches the control tables and the jobs, and no tenant's. With the search path put back, Postgres
   * keeps its plans for those whichever tenant came before.
   */
  leave(): void {
    for (const text of LEAVE) this.connection.query(text, []);
  }
}

export class Database {
  readonly backend: Backend;
  readonly #orm: Orm;

  constructor(backend: Backend) {
    this.backend = backend;
    this.#orm = ormOn(backend);
  }

  /** Single statements on the control tables. */
  control<Result>(work: (orm: Orm) => Promise<Result>): Promise<Result> {
    return work(this.#orm).catch(unwrap);
  }

  transaction<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.backend.transaction([], (connection) => work(new Transaction(connection))).catch(unwrap);
  }

  /** The only way to a tenant's tables. */
  inTenant<Result>(tenant: TenantRef, work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.backend
      .transaction(enter(tenant), (connection) => work(new Transaction(connection)))
      .catch(async (error) => {
        const deleted =
          SIGNS_OF_DELETION.includes(error?.code) && (await this.backend.query(TENANT, [tenant.uid])).length === 0;
        return unwrap(deleted ? new Gone(`The tenant ${tenant.id} was deleted.`) : error);
      });
  }
}

/** Drizzle's wrapper quotes a statement's parameters, which must not reach a log. */
function unwrap(error: unknown): never {
  throw error instanceof DrizzleQueryError ? error.cause : error;
}
