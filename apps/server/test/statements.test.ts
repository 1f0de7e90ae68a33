import { randomUUID } from "node:crypto";
import { beforeEach, expect, test } from "vitest";
import { frequent } from "../../../packages/store/src/database/frequent.ts";
import { onPostgres } from "./support/database.ts";
import { useWorld } from "./support/world.ts";

const ADD = frequent("insert into users (id) values ($1)");

const world = useWorld();
let inTenant;

beforeEach(async () => {
  const ref = await (await world.tenant()).ref();
  inTenant = (work) => world.server.services.store.db.inTenant(ref, async ({ connection }) => work(connection.query));
});

const users = async () => (await inTenant((query) => query("select id from users order by id", [], "array"))).flat();

test("statements that are sent together run in order, and each gets its own rows", async () => {
  const answers = await inTenant((query) =>
    Promise.all([
      query(ADD, ["a"]),
      query("select id, roles, attributes from users where id = any($1)", [["a", 'b"\\']]),
      query("insert into users (id) values ('b'); insert into users (id) values ('c')"),
      query("select id, $1::int from users order by id", [7], "array"),
      query("select id from users where id = $1", ["nobody"]),
      query("select $1::timestamptz as at, $2::bool as yes", [new Date(1e12), true]),
    ]),
  );
  expect(answers).toEqual([
    [],
    [{ id: "a", roles: null, attributes: {} }],
    [],
    ["a", "b", "c"].map((id) => [id, 7]),
    [],
    [{ at: new Date(1e12), yes: true }],
  ]);
});

test("a failure that nobody waited for commits nothing, and is the one that is thrown", async () => {
  const twice = inTenant((query) => {
    for (const id of ["a", "b", "a", "c"]) query(ADD, [id]);
  });
  await expect(twice).rejects.toMatchObject({ code: "23505" });
  expect(await users()).toEqual([]);
});

test("a value that cannot be sent commits nothing", async () => {
  const unsendable = inTenant((query) => {
    query(ADD, ["a"]);
    query("insert into users (id, attributes) values ('b', $1)", [{ toJSON: () => JSON.parse("{") }]);
  });
  await expect(unsendable).rejects.toThrow();
  expect(await users()).toEqual([]);
});

test("a failure of the commit itself is thrown", async () => {
  const { backend } = world.server.services.store.db;
  const table = `arreio.t${randomUUID().replaceAll("-", "")}`;
  await backend.query(`create table ${table} (n int unique deferrable initially deferred)`);
  const twice = `insert into ${table} values ($1), ($1)`;
  await expect(backend.query(twice, [1])).rejects.toMatchObject({ code: "23505" });
  await expect(backend.transaction([], ({ query }) => query(twice, [1]))).rejects.toMatchObject({ code: "23505" });
  await backend.query(`drop table ${table}`);
});

test.runIf(onPostgres)("statements still work that were first sent before, at or after a failure", async () => {
  const texts = ["before", "at", "after"].map((name) => frequent(`select 6 / $1::int as "${name}"`));
  const divide = (...divisors) =>
    inTenant((query) => Promise.all(texts.map((text, index) => query(text, [divisors[index]]))));
  await expect(divide(1, 0, 1)).rejects.toThrow("division by zero");
  expect(await divide(1, 2, 3)).toEqual([[{ before: 6 }], [{ at: 3 }], [{ after: 2 }]]);
});
