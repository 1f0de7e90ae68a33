import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toolSpec, useSource } from "./setup.ts";

const source = useSource();

const NO_TABLE = /^There is no table .* that you may read/;
const NO_FUNCTION = /^The function .* is not allowed/;
const NO_TYPE = /^The type .* is not allowed/;
const FIELD = /could be read as a function/;

async function expectRefusal(query, why, keys?) {
  expect(await source.call(query, keys), query).toEqual({ type: "error", result: expect.stringMatching(why) });
}

test.each([
  ["select 1; select 2", /one statement/],
  ["select 1; commit; delete from sales.orders", /one statement/],
  ["select 1) select * from result, (select 2", /syntax error/],
  ["select 1 /* ", /unterminated/],
  ["-- nothing", /no statement/],
  ["select 1\0; delete from sales.orders", /NUL/],
  ...["delete from sales.orders", "update sales.orders set id = 1", "truncate sales.orders", "drop schema sales"]
    .concat("explain analyze select 1", "copy sales.orders to stdout", "set role none", "do $$ begin end $$")
    .concat("show all", "call x()", "create table x as select 1", "declare c cursor for select 1", "commit")
    .concat("with gone as (delete from sales.orders returning *) select * from gone")
    .concat("select (with a as (with b as (insert into sales.orders default values) select) select 1)")
    .map((query) => [query, /^Only SELECT is allowed/]),
  ["select 1 into copied", /SELECT INTO/],
  ["select 1 into copied union select 2", /SELECT INTO/],
  ["select * from (select * from sales.orders for key share) x", /lock rows/],

  ...[
    "staff.people",
    "secrets",
    "public.secrets",
    "only staff.people",
    "nowhere.x",
    "sales.nothing",
    "postgres.staff.people",
  ]
    .concat("pg_class", "pg_catalog.pg_authid", "information_schema.tables", 'U&"st\\0061ff".people', "STAFF.People")
    .concat("sales._migrations", "sales.pg_notes", "sales.numbers", "sales.orders_pkey", "sales.orders, staff.people")
    .map((table) => [`select * from ${table}`, NO_TABLE]),
  ["with secrets as (select * from secrets) select * from secrets", NO_TABLE],
  ["with a as (select * from secrets), secrets as (select 1) select * from a", NO_TABLE],
  ["select * from (with secrets as (select 1) select 1) x, secrets", NO_TABLE],
  ["(with secrets as (select 'a') table secrets) union table secrets", NO_TABLE],
  ["with people as (select 1) select * from staff.people", NO_TABLE],
  ['with "Secrets" as (select 1) select * from Secrets', NO_TABLE],

  ...["pg_sleep(1)", "set_config('role', 'none', true)", "current_setting('port')", "pg_read_file('x')", "version()"]
    .concat("query_to_xml('table staff.people', true, true, '')", "ts_stat('select 1')", "nextval('sales.numbers')")
    .concat(
      "lo_import('x')",
      "pg_advisory_lock(1)",
      "sales.margin(1)",
      "margin(1)",
      "public.initcap(1)",
      "sales.lower('a')",
    )
    .map((called) => [`select ${called}`, NO_FUNCTION]),
  ["select * from pg_ls_dir('.')", NO_FUNCTION],
  ["select current_user", /CURRENT_USER is not allowed/],
  ["select * from sales.orders tablesample system_rows (1)", /TABLESAMPLE/],
  ["select initcap(1)", /could mean the function public.initcap.*pg_catalog.initcap/],
  ["select 1 ### 1", /could call the function public.peek/],
  ["select 1 ### any (select 1)", /could call the function public.peek/],
  ["select 1 operator(public.###) 1", /operator public.### is not allowed/],

  ["select (0.3::float8).pg_sleep", FIELD],
  ["select g.pg_sleep from unnest(array[0.3::float8]) g", FIELD],
  ["select o.payroll from sales.orders o", FIELD],
  ["select sales.orders.payroll from sales.orders", FIELD],
  ["select ('port'::text).current_setting.upper", FIELD],
  ["select (10::oid).regrole", FIELD],
  ["select (1).initcap", FIELD],

  ...["1259::regclass", "'{10}'::regrole[]", "'{10}'::_regrole", "(null::staff.people).*", "(null::secrets).*"]
    .concat("(null::pg_authid).*", "null::_secrets", "null::nothing", `* from json_to_record('{}') x (a regclass)`)
    .map((cast) => [`select ${cast}`, NO_TYPE]),
])("refuses %j", (query, why) => expectRefusal(query, why));

test("what is forbidden is found in any clause, at any depth", async () => {
  const places = [
    "(select # from sales.orders limit 1)",
    "(select 1 from sales.orders where # is null)",
    "(select 1 from sales.orders a join sales.orders b on # is null)",
    "(select 1 group by # having true)",
    "(select 1 order by #)",
    "(select 1 limit #)",
    "(select 1 union select #)",
    "(with a as (select #) select 1)",
    "(with recursive a as (values (#)) select 1)",
    "(select count(*) filter (where # is null))",
    "(select rank() over w window w as (order by #))",
    "(select sum(1) over (rows # preceding))",
    "(select array_agg(1 order by #))",
    "(select distinct on (#) 1)",
    "(select 1 from generate_series(1, #))",
    "(select 1 from sales.orders, lateral (select #) x)",
    "(select 1 from sales.orders tablesample system (#))",
    "(select 1 from xmltable('/a' passing '<a/>' columns a int default #))",
    "(select 1 from json_table('1', '$' passing # as x columns (a int)))",
    "(case when true then # end)",
    "((array[1])[#])",
    "(json_object('a': #))",
    "(1::numeric(#))",
  ];
  const faults = [
    ["(select 1 from staff.people)", NO_TABLE],
    ["pg_backend_pid()", NO_FUNCTION],
    ["(with w as (delete from sales.orders) select 1)", /Only SELECT/],
  ];
  for (const place of places) await expectRefusal(`select ${place.replace("#", faults[0][0])}`, NO_TABLE);
  const nested = fc.array(fc.constantFrom(...places), { minLength: 2, maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(nested, fc.constantFrom(...faults), (around, [fault, why]) =>
      expectRefusal(`select ${around.reduce((inner, place) => place.replace("#", () => inner), fault)}`, why),
    ),
    { seed: 6, numRuns: 200 },
  );
});

test("a query that overflows the parser is refused, and the next one runs", async () => {
  for (const terms of [1_500, 49_000]) {
    await expectRefusal(`select 1${"+1".repeat(terms)}`, /nested too deeply/);
    expect(await source.rows("select 1 + 1")).toEqual([[2]]);
  }
});

describe("rights", () => {
  const tables = { analyst: ["sales.orders"], hr: ["staff.*"], keeper: ["sales._migrations", "public.*"] };
  const both = "select count(*) from sales.orders, staff.people";

  test("are those of all the user's roles, and an admin has every role's", async () => {
    await expectRefusal(both, NO_TABLE, { tables });
    await expectRefusal("table customers", NO_TABLE, { tables });
    await expectRefusal("table sales.orders", NO_TABLE, { tables, roles: ["customer"] });
    for (const roles of [["analyst", "hr"], ["admin"]])
      expect(await source.rows(both, { tables, roles })).toEqual([[60]]);
    await expectRefusal("table sales.customers", NO_TABLE, { tables, roles: ["admin"] });
    expect(await source.rows("table sales._migrations", { tables, roles: ["keeper"] })).toEqual([]);
  });

  test("must be in the run's config and in the present one", async () => {
    await expectRefusal("table sales.customers", NO_TABLE, { present: { tables } });
    await expectRefusal("table sales.customers", NO_TABLE, { tables, present: { tables: { analyst: ["sales.*"] } } });
  });

  test("can add a database's own function", async () => {
    const functions = ["sales.margin", "public.peek", "public.initcap"];
    const query = "select margin(8), sales.margin(4), 1 ### 1, initcap('a')";
    expect(await source.rows(query, { functions })).toEqual([["2.00", "1.00", "hidden", "A"]]);
    await expectRefusal(query, NO_FUNCTION, { functions, present: { functions: [] } });
  });

  test.each([
    ["orders", /must name its schema/],
    ["*.*", /must name its schema/],
    ["sales.ord*", /whole schema/],
    ["pg_catalog.*", /Postgres's own/],
    ["information_schema.tables", /Postgres's own/],
    ["public.pg_stat_statements", /Postgres's own/],
  ])("cannot be to %s", (table, why) => {
    expect(() => toolSpec({ connection: { secret: "db" }, tables: { analyst: [table] } })).toThrow(why);
  });
});

test("behind the guard, the transaction is read-only", async () => {
  await expectRefusal("table sales.writing", /read-only transaction/);
  expect((await source.direct("table sales._migrations")).rows).toEqual([]);
});

describe("describe", () => {
  test("lists only what the user may read", async () => {
    expect(await source.rows({ describe: "*" })).toEqual([
      ['sales."Price List"', "table", null],
      ["sales.customers", "table", null],
      ["sales.orders", "table", "One for each sale."],
      ["sales.paid", "view", null],
      ["sales.writing", "view", null],
    ]);
    expect(await source.rows({}, { roles: ["customer"] })).toEqual([]);
  });

  test("gives columns, and names no table that the user may not read", async () => {
    expect((await source.rows({ query: "", describe: "sales.orders" })).slice(0, 5)).toEqual([
      ["sales.orders", "id", "integer", false, "primary key"],
      ["sales.orders", "customer", "integer", true, "references sales.customers (id)"],
      ["sales.orders", "seller", "integer", true, ""],
      ["sales.orders", "status", "status", true, 'one of ["open","paid","void"]'],
      ["sales.orders", "total", "numeric(10,2)", true, "In USD."],
    ]);
    const named = await source.rows({ describe: 'Customers, sales."Price List"' });
    expect([...new Set(named.map(([table]) => table))]).toEqual(["sales.customers", 'sales."Price List"']);
    for (const table of ["staff.people", "staff.*", "secrets", "sales.nothing", "'; --"])
      await expectRefusal({ describe: table }, NO_TABLE);
  });
});
