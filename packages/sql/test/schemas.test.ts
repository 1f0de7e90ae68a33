import { describe, expect, test } from "vitest";
import { isPooled, useSource } from "./setup.ts";

// A database as years of use leave it: shared types, helper functions, partitions and names that collide.
const source = useSource(`
  create schema sales;
  create schema common;
  create schema staff;
  create schema ops;
  create type common.status as enum ('open', 'paid');
  create type common.channel as enum ('web');
  create type common.tier as enum ('gold');
  create domain common.level as common.tier;
  create type public.reason as enum ('layoff');
  create table staff.people (salary int, leaving public.reason);
  insert into staff.people values (3100);
  create domain public.person as staff.people;
  create type public.pair as (one staff.people);

  create table public.orders (secret text);
  create table sales.orders (
    id int, status common.status, channels common.channel[], level common.level, fiscal_year int, reason text)
    partition by list (id);
  create table sales.first_orders partition of sales.orders for values in (1);
  insert into sales.orders values (1, 'paid', '{web}', 'gold', 2025, 'gift');
  create table sales."Costs, Net" (amount int);

  create function public.fiscal_year(int) returns int language sql as 'select salary from staff.people';
  create function public.of_any(anyelement) returns int language sql as 'select 1';
  create function public.of_many(variadic sales.orders[]) returns int language sql as 'select 1';
  create domain public.an_order as sales.orders;
  create function public.of_domain(public.an_order) returns int language sql as 'select 1';
  create function public.as_point(sales.orders) returns point language sql as 'select point(1, 1)';
  create cast (sales.orders as point) with function public.as_point as implicit;
  create function public.of_cast(point) returns int language sql as 'select 1';

  create function public.earns(int, text) returns bool language sql as 'select salary > $1 from staff.people';
  create operator ops.= (function = public.earns, leftarg = int, rightarg = text);
  create operator ops.>= (function = public.earns, leftarg = int, rightarg = text);`);

async function refusal(input, keys?) {
  const { type, result } = await source.call(input, keys);
  expect(type).toBe("error");
  return result;
}

describe("a type of the database's own", () => {
  test("can be used, from any schema, if a table of the user's has it", async () => {
    const query = `select status = 'paid'::common.status, 'web'::common.channel = any (channels),
      level::common.tier = 'gold', enum_range(null::common.status) from sales.orders`;
    expect(await source.rows(query)).toEqual([[true, true, true, "{open,paid}"]]);
    expect(await refusal("select null::common.status", { tables: { analyst: ["sales.Costs, Net"] } })).toMatch(/type/);
  });

  test.each([
    "enum_range(null::reason)",
    "(null::person).*",
    "((null::pair).one).*",
    "enum_range((null::text).reason)",
  ])("shows nothing of other tables: %s", async (selected) =>
    expect(await refusal(`select ${selected}`)).toMatch(/is not allowed/),
  );
});

describe("a name after a dot", () => {
  test("is a column, if no function or type of that name could take a row", async () => {
    const query = "select o.fiscal_year, o.reason, g from sales.orders o, generate_series(1, 1) g";
    expect(await source.rows(query)).toEqual([[2025, "gift", 1]]);
  });

  test.each([
    ...["of_any", "of_many", "of_domain", "of_cast"].map((name) => `select o.${name} from sales.orders o`),
    "select g.fiscal_year from generate_series(1, 1) g",
    "select generate_series.fiscal_year from generate_series(1, 1)",
    "select (o.id).fiscal_year from sales.orders o",
  ])("is refused where Postgres would call a function: %s", async (query) => {
    expect((await source.direct(query)).rows).toHaveLength(1);
    expect(await refusal(query)).toMatch(/could be read as a function/);
  });
});

test.each([
  "select 3000 in (select 'a'::text)",
  "select 3000 between 'a'::text and 4000",
  "select case 3000 when 'a'::text then 1 end",
  "select from (select 3000 a) x join (select 'a' a) y using (a)",
  "select from (select 3000 a) x natural join (select 'a' a) y",
])("an operator is checked where the syntax implies it: %s", async (query) => {
  expect(await refusal(query, { tables: { analyst: ["ops.*"] } })).toMatch(/could call the function public.earns/);
});

test("a table that another of its name hides is asked for with its schema", async () => {
  expect(await refusal("table orders")).toBe("Write orders with its schema: sales.orders.");
});

test.skipIf(isPooled)("a float is whole, though the connection would round it", async () => {
  const connection = `${source.url}?options=-c extra_float_digits=0`;
  expect(await source.rows("select 0.1::float8 + 0.2::float8", { connection })).toEqual([[0.1 + 0.2]]);
});

describe("describe", () => {
  const names = async (describe, keys?) => (await source.rows({ describe }, keys)).map(([table]) => table);

  test("lists a partition only if it is granted by name", async () => {
    expect(await names("*")).toEqual(['sales."Costs, Net"', "sales.orders"]);
    expect(await names("*", { tables: { analyst: ["sales.first_orders"] } })).toEqual(["sales.first_orders"]);
  });

  test.each([8, 9])("says so if a description takes over %d MiB, and is not tried again", async (mib) => {
    const comment = (text) => source.direct(`comment on column sales.orders.id is ${text}`);
    await comment(`'${"x".repeat(mib * 2 ** 20)}'`);
    const outcome = await source.call({ describe: "sales.orders" });
    await comment("null");
    expect(outcome).toEqual({ type: "error", result: expect.stringContaining("over the limit of 8388608 bytes") });
  });

  test("takes a name as it lists it", async () => {
    expect(await names('sales."Costs, Net",')).toEqual(['sales."Costs, Net"']);
  });

  test("gives an enum's values through an array and a domain", async () => {
    const notes = (await source.rows({ describe: "sales.orders" })).map((row) => row.at(-1));
    expect(notes.slice(1, 4)).toEqual(['one of ["open","paid"]', 'one of ["web"]', 'one of ["gold"]']);
  });
});
