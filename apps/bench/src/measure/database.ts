import pg from "pg";
import type { Lab } from "../lab.ts";
import type { Service } from "../services/index.ts";
import { treeCpu } from "./cpu.ts";
import type { Counts } from "./statements.ts";

const STORED_BYTES = `
  select coalesce(sum(pg_total_relation_size(oid)), 0) from pg_class
  where relkind = 'r' and relnamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`;
const OTHER_BACKENDS = "select pid from pg_stat_activity where datname <> current_database() or pid = pg_backend_pid()";
const HELD = `
  select count(*) from pg_stat_activity
  where datname = current_database() and pid <> pg_backend_pid() and backend_type = 'client backend' and state <> 'idle'`;
const STATEMENTS = `
  select query, sum(calls)::int as calls from pg_stat_statements join pg_database on pg_database.oid = dbid
  where datname = $1 group by query`;

/** One contender's database in the shared Postgres, and what Postgres says about it. */
export class Database {
  readonly url: string;
  readonly #postgres: Service;
  readonly #client: pg.Client;
  /** On another database, so that its own statements are not counted. */
  readonly #observer: pg.Client;

  private constructor(url: string, postgres: Service, client: pg.Client, observer: pg.Client) {
    this.url = url;
    this.#postgres = postgres;
    this.#client = client;
    this.#observer = observer;
  }

  static async create(lab: Lab, postgres: Service, name: string): Promise<Database> {
    const connect = (url: string) => {
      // A connection that breaks fails its next query.
      const client = new pg.Client(url).on("error", () => {});
      return lab.keep(
        client.connect().then(() => client),
        () => client.end(),
      );
    };
    const observer = await connect(postgres.url);
    await observer.query(`create database ${name}`);
    const url = new URL(`/${name}`, postgres.url).href;
    return new Database(url, postgres, await connect(url), observer);
  }

  async version(): Promise<string> {
    return `${await this.#value("select split_part(current_setting('server_version'), ' ', 1)")}`;
  }

  /** Postgres gives a transaction an id at its first write, so this counts the writing transactions of the cluster. */
  async writes(): Promise<number> {
    return Number(await this.#value("select pg_snapshot_xmax(pg_current_snapshot())"));
  }

  /** Tables and indexes as they lie on disk, with dead rows and free space. */
  async storedBytes(): Promise<number> {
    return Number(await this.#value(STORED_BYTES));
  }

  /** The same, after every table has been written afresh. */
  async compactedBytes(): Promise<number> {
    await this.#client.query("vacuum full");
    return this.storedBytes();
  }

  /** Those that are in a transaction or a query at this moment. */
  async heldConnections(): Promise<number> {
    return Number(await this.#value(HELD));
  }

  /** How often each statement has run here, by its text. Postgres must have been started with `countStatements`. */
  async statements(): Promise<Counts> {
    const { rows } = await this.#observer.query(STATEMENTS, [this.#client.database]);
    return new Map(rows.map(({ query, calls }) => [query, calls]));
  }

  /**
   * Starts a meter of Postgres's CPU time, in ms. It leaves out the backends of other databases, so that an idle
   * contender's upkeep is not charged to this one.
   */
  meterCpu(): () => Promise<number> {
    const before = treeCpu(this.#postgres.pid);
    return async () => {
      const after = treeCpu(this.#postgres.pid);
      const { rows } = await this.#client.query<{ pid: number }>(OTHER_BACKENDS);
      const others = rows
        .filter(({ pid }) => after.childrenMs.has(pid))
        .map(({ pid }) => (after.childrenMs.get(pid) ?? 0) - (before.childrenMs.get(pid) ?? 0));
      return others.reduce((rest, ms) => rest - ms, after.totalMs - before.totalMs);
    };
  }

  async #value(text: string): Promise<unknown> {
    return (await this.#client.query({ text, rowMode: "array" })).rows[0]?.[0];
  }
}
