import { randomBytes } from "node:crypto";
import { createHttp } from "@arreio/egress";
import { startDatabaseServer } from "@arreio/testkit";
import pg from "pg";
import { afterAll, beforeAll } from "vitest";
import { sql } from "../src/index.ts";

const [sqlTool] = sql.toolTypes;
const { TEST_DATABASE_URL } = process.env;
export const onPostgres = Boolean(TEST_DATABASE_URL);

/** PgBouncer refuses an address that has `options`, and keeps its own connections open. */
export const isPooled = Boolean(process.env.TEST_POOLED);

export const SEED = `
  create schema sales;
  create schema staff;
  create type sales.status as enum ('open', 'paid', 'void');
  create table sales.customers (id int primary key, name text not null, region text, referrer int references sales.customers);
  create table staff.people (id int primary key, name text, salary numeric);
  create table sales.orders (
    id int primary key, customer int references sales.customers, seller int references staff.people,
    status sales.status, total numeric(10, 2), placed timestamptz, tags text[], extra jsonb);
  comment on table sales.orders is 'One for each sale.';
  comment on column sales.orders.total is 'In USD.';
  create table sales."Price List" ("Item" text, host text, date date, cid int);
  create view sales.paid as select * from sales.orders where status = 'paid';
  create table sales._migrations (id int);
  create table sales.pg_notes (id int);
  create sequence sales.numbers;
  create table public.secrets (value text);
  insert into public.secrets values ('hidden');
  insert into staff.people values (1, 'Clerk', 3100);
  insert into sales.customers values (1, 'Ação Ltda', 'south', null), (2, 'O''Neil', 'north', 1), (3, 'Zed', null, 2);
  insert into sales."Price List" values ('Saddle', 'a', '2025-01-01', 1);
  insert into sales.orders
  select i, 1 + i % 3, 1, (enum_range(null::sales.status))[1 + i % 5 % 3], i * 7 % 100 + 0.5,
    '2025-01-01 10:00Z'::timestamptz + i * interval '53 hours', array['t' || i % 2, 't' || i % 5],
    jsonb_build_object('n', i, 'items', jsonb_build_array(i, i + 1))
  from generate_series(1, 60) i;

  create function sales.margin(numeric) returns numeric language sql as 'select $1 * 0.25';
  create function public.payroll(sales.orders) returns numeric language sql as 'select sum(salary) from staff.people';
  create function public.initcap(int) returns text language sql as 'select value from public.secrets';
  create function public.peek(int, int) returns text language sql as 'select value from public.secrets';
  create operator public.### (function = public.peek, leftarg = int, rightarg = int);
  create function sales.write() returns int language sql as 'insert into sales._migrations values (1) returning id';
  create view sales.writing as select sales.write();`;

export function toolSpec(keys) {
  return sqlTool.schema.parse({ type: "sql", description: "Sales.", tables: { analyst: ["sales.*"] }, ...keys });
}

/** Calls a tool as an analyst. Every name resolves to loopback, where only the URL's own port is allowed. */
export function caller(url, allow = [new URL(url).host]) {
  const http = createHttp({ allow, resolve: async () => ["127.0.0.1"] });
  const runner = sqlTool.start({});
  function call(input, { roles = ["analyst"], present = {}, signal = new AbortController().signal, ...keys } = {}) {
    const spec = { ...toolSpec({ connection: url, ...keys }), name: "db" };
    const tools = new Map([["db", toolSpec({ connection: url, ...keys, ...present })]]);
    const context = { tenant: { uid: "acme", config: { tools } }, run: { user: { roles } }, resolve: (value) => value };
    return runner.run({ spec, input: typeof input === "string" ? { query: input } : input, http, signal, ...context });
  }
  return { call, close: () => Promise.all([runner.close(), http.close()]) };
}

/** A database for one test file, whose owner is the tool's own role: only the guard keeps it from anything. */
export function useSource(seed = SEED) {
  let database;
  let tool;
  const source = {
    url: "",
    call: (input, keys?) => tool.call(input, keys),
    rows: async (input, keys?) => {
      const { type, result } = await source.call(input, keys);
      if (type !== "ok") throw new Error(result);
      return result.rows;
    },
    /** With no guard, and each value as Postgres prints it. */
    direct: (text) => send(source.url, { text, rowMode: "array", types: { getTypeParser: () => String } }),
  };
  beforeAll(async () => {
    database = await (onPostgres ? createDatabase(seed) : startDatabaseServer(seed));
    source.url = database.url;
    tool = caller(database.url);
    await source.direct("select");
  });
  afterAll(() => Promise.all([tool.close(), database.close()]));
  return source;
}

async function createDatabase(seed) {
  const url = new URL(TEST_DATABASE_URL);
  const name = `source_${randomBytes(6).toString("hex")}`;
  url.pathname = name;
  await send(TEST_DATABASE_URL, `create database ${name}`);
  await send(url.href, seed);
  return { url: url.href, close: () => send(TEST_DATABASE_URL, `drop database ${name} with (force)`).catch(() => {}) };
}

async function send(url, query) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(query).finally(() => client.end());
}
