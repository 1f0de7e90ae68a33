import { expect, test } from "vitest";
import { PURE_FUNCTIONS } from "../src/guard/functions.ts";
import { cellOf } from "../src/source/cells.ts";
import { onPostgres, useSource } from "./setup.ts";

const source = useSource();

const QUERIES = [
  "select * from sales.orders order by total desc, id;",
  "SELECT 1 AS a, 2 AS a, 3, 'x', null",
  "/* é ; */ select 'a;b' -- ; drop table x\n; -- the end",
  "select $$a ' ; b$$, $q$ $$ $q$, E'\\'\\n', 'back\\', U&'d\\0061t', b'101', x'1f' -- no line end",
  "\r\n;select 'delete from x' as \"insert\";;\r\n",
  "table sales.customers",
  "values (1, 'a'), (2, 'b')",
  "select from sales.customers",
  "(select id from sales.orders order by id limit 3) union all (select id from sales.customers) order by 1 desc",
  "select id from sales.orders intersect select id from sales.customers except select 2",
  "select id from sales.orders order by total offset 5 fetch first 2 rows with ties",
  "select id from sales.orders limit all",
  "with result as (select 1 as n), later as (select n + 1 from result) select * from result, later",
  "with secrets as (select 'mine' as value) select * from secrets where exists (select from secrets)",
  "with pg_class as (select 1) select * from (with inner_one as (select * from pg_class) table inner_one) x",
  `with recursive chain as (
     select id, referrer, 1 as depth from sales.customers where id = 3
     union all select c.id, c.referrer, depth + 1 from sales.customers c join chain on c.id = chain.referrer
   ) search depth first by id set place cycle id set looped using route select id, depth, looped from chain`,
  "with recursive a as (select * from b), b as (select 1) select * from a",
  `select id, rank() over w, lag(total, 1, 0) over w, ntile(4) over w,
     sum(total) filter (where status = 'paid') over (w rows between 2 preceding and current row exclude ties)
   from sales.orders window w as (partition by customer order by placed)`,
  `select c.name, o.* from sales.customers c left join lateral
     (select total from sales.orders where customer = c.id order by total desc limit 2) o on true`,
  "select distinct on (customer) customer, total from sales.orders order by customer, total desc nulls last",
  "select region, status, grouping(region), avg(total) from sales.orders o join sales.customers c on c.id = o.customer group by cube (1, 2) having count(*) > 1",
  "select percentile_cont(array[0.5, 0.9]) within group (order by total), mode() within group (order by status), corr(id, total), stddev(total) from sales.orders",
  "select string_agg(distinct name, ', ' order by name), array_agg(id), bool_and(id > 0), json_agg(c) from sales.customers c",
  `select date_trunc('month', placed), extract(isodow from placed), to_char(placed, 'Mon YYYY'), placed::date - 1,
     placed at time zone 'America/Sao_Paulo', age(placed, date '2024-01-01'), interval '1' day * id,
     (placed, placed + '1 day') overlaps (date '2025-01-01', date '2025-02-01') from sales.orders`,
  "select current_date = now()::date, localtime(0) is null, current_timestamp > '2020-01-01', make_date(2025, 2, 3)",
  `select trim(both 'Z' from name), substring(name from 2 for 3), position('e' in name), overlay(name placing '-' from 1),
     name ilike 'o%', name like 'A!%' escape '!', name similar to '%(e|a)%', name ~* '^z', name collate "C",
     regexp_replace(name, '[a-z]', '', 'g'), split_part(name, ' ', 1), format('%s/%L', id, name), normalize(name, nfd)
   from sales.customers`,
  `select case when id between symmetric 3 and 2 then 'a' else 'b' end, coalesce(region, '?'), nullif(id, 1), greatest(id, 2),
     id in (1, 2), id = any (array[1]), id > all (select 0), region is distinct from 'south', (id, 1) < (2, 2), (id = 1) is true
   from sales.customers order by id using >`,
  "select extra ->> 'n', extra #> '{items,0}', extra @> '{\"n\": 1}', extra['n'], tags[1:2], jsonb_path_query_first(extra, '$.items[*]') from sales.orders",
  "select o.id, t.* from sales.orders o, unnest(tags) with ordinality t (tag, place), jsonb_array_elements(extra -> 'items')",
  "select * from jsonb_to_recordset('[{\"a\": 1}]') as x (a int, b text), rows from (generate_series(1, 2), unnest('{a}'::text[])) y",
  "select cast(total as double precision), total::int, id::varchar(3), 'paid'::sales.status, '{1}'::bigint[], date(placed), (o).id, (null::sales.orders).total from sales.orders o",
  'select p."Item", p.host, p.date, p.cid, sales.customers.name from sales."Price List" p cross join sales.customers',
  "select count(*) from sales.paid natural join sales.orders full join sales.customers using (id)",
  "select count(*) from sales.orders tablesample bernoulli (50) repeatable (1)",
  "select to_tsvector('portuguese'::regconfig, name) @@ plainto_tsquery('portuguese', 'ações'), daterange('2025-01-01', null) @> date '2025-02-01' from sales.customers",
  "select pg_catalog.initcap('a b'), 1 operator(pg_catalog.+) 2, make_interval(days => 2), concat(variadic array['a', 'b'])",
  Array.from({ length: 400 }, (_, n) => `select ${n}`).join(" union all "),
];
const SINCE_17 = [
  "select json_object('a': 1), json_array(1, 2), json_arrayagg(id), json_objectagg(name: id), '1' is json from sales.customers",
  "select json_value(extra, '$.n' returning int default 0 on empty), j.* from sales.orders, json_table(extra, '$.items[*]' columns (n for ordinality, v int path '$')) j",
];

test.each([...QUERIES, ...(onPostgres ? [] : SINCE_17)])("gives what Postgres gives: %.60s", async (query) => {
  const { fields, rows } = await source.direct(query);
  const result = {
    columns: fields.map(({ name }) => name),
    rows: rows.map((row) => row.map((cell, at) => cellOf(fields[at].dataTypeID, cell))),
    truncated: false,
  };
  expect(await source.call(query)).toEqual({ type: "ok", result });
});

test("values are exact", async () => {
  const cells = [
    ["count(*)", 1],
    ["9007199254740993", "9007199254740993"],
    ["12.50", "12.50"],
    ["0.1::float8 + 0.2", 0.30000000000000004],
    ["'NaN'::float8", "NaN"],
    ["true", true],
    ["null::int", null],
    ["date '2025-03-09'", "2025-03-09"],
    ["timestamp '2025-03-09 02:30:00.123456'", "2025-03-09 02:30:00.123456"],
    ["interval '1 mon 2 days'", "1 mon 2 days"],
    [`'{"id": 12345678901234567890, "n": 1.5}'::jsonb`, { id: "12345678901234567890", n: 1.5 }],
    [
      "array[[1, null], [3, 4]]",
      [
        [1, null],
        [3, 4],
      ],
    ],
    [`array['NULL', null, 'a,"b"', '']`, ["NULL", null, 'a,"b"', ""]],
    ["'{}'::int[]", []],
    ["'\\x00ff'::bytea", "\\x00ff"],
    ["'🐎'", "🐎"],
  ];
  expect(await source.rows(`select ${cells.map(([sql]) => sql)}`)).toEqual([cells.map(([, value]) => value)]);
});

test("parameters are values, and never SQL", async () => {
  const query = "select id from sales.customers where name = $1 or id = any ($2) order by id";
  expect(await source.rows({ query, params: ["O'Neil", [3]] })).toEqual([[2], [3]]);
  expect(await source.rows({ query, params: ["' or true --", []] })).toEqual([]);
  expect(await source.call({ query })).toEqual({ type: "error", result: "The query takes 2 params, and was given 0." });
});

test("a table needs no schema", async () => {
  expect(await source.rows("select count(*) from orders")).toEqual([[60]]);
});

test.each([
  ["select id from sales.orders order by id desc", 3, [60, 59, 58], true],
  ["select id from sales.orders order by id limit 1000000", 2, [1, 2], true],
  ["select id from sales.orders order by id limit 2", 2, [1, 2], false],
  ["with recursive n as (select 1 as i union all select i + 1 from n) select i from n", 3, [1, 2, 3], true],
])("a limit always applies: %s", async (query, maxRows, ids, truncated) => {
  const { result } = await source.call(query, { maxRows });
  expect(result).toMatchObject({ rows: ids.map((id) => [id]), truncated });
});

test("an error comes back with Postgres's hint and its place", async () => {
  expect(await source.call("select '🐎',\n  o.totl from sales.orders o;")).toEqual({
    type: "error",
    result: `column o.totl does not exist
Hint: Perhaps you meant to reference the column "o.total".
Line 2, at: o.totl from sales.orders o`,
  });
  expect((await source.call("select '🐎' form x y")).result).toBe('syntax error at or near "x"\nLine 1, at: x y');
  expect((await source.call("select repeat('x', 100000)::int")).result.length).toBeLessThan(1100);
});

test.skipIf(onPostgres)("each allowed function exists, and only the clock and chance are volatile", async () => {
  const { rows } = await source.direct(
    "select proname, bool_or(provolatile = 'v') from pg_proc where pronamespace = 'pg_catalog'::regnamespace group by 1",
  );
  const volatile = new Map(rows);
  // These two are casts that are written as calls.
  expect([...PURE_FUNCTIONS].filter((name) => !volatile.has(name))).toEqual(["inet", "jsonb"]);
  expect([...PURE_FUNCTIONS].filter((name) => volatile.get(name) === "t").sort()).toEqual([
    ...["array_sample", "array_shuffle", "clock_timestamp", "gen_random_uuid", "random", "random_normal"],
    ...["timeofday", "uuidv4", "uuidv7"],
  ]);
});
