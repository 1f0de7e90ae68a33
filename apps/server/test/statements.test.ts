import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { connectPostgres, frequent } from "@arreio/store";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { onPostgres } from "./support/database.ts";
import { useWorld } from "./support/world.ts";

const ADD = frequent("insert into users (id) values ($1)");
const ECHO = frequent("select $1::text");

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
      query("-- Nothing.", []),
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

test("the first failure is thrown, though those that follow it are heard sooner", async () => {
  for (let times = 0; times < 20; times++) {
    const failing = inTenant((query) => {
      query("select 1 / 0");
      return query(ECHO, ["a"]);
    });
    await expect(failing).rejects.toThrow("division by zero");
  }
});

test("a large statement runs in its place, and fails as a small one does", async () => {
  const large = "x".repeat(100_000);
  const texts = [ECHO, "select $1::text as unprepared"].flatMap((text) => [text, text, text]);
  const values = texts.map((_, index) => (index % 3 === 0 ? `${index}` : `${index}${large}`));
  const echoes = await inTenant((query) => Promise.all(texts.map((text, at) => query(text, [values[at]], "array"))));
  expect(echoes.flat(2)).toEqual(values);

  for (const text of ["selec $1", frequent("selct $1")]) {
    const misspelt = inTenant((query) => Promise.all([query(ADD, ["a"]), query(text, [large])]));
    await expect(misspelt).rejects.toThrow("syntax error");
  }
  expect(await users()).toEqual([]);
});

test("a value that cannot be sent commits nothing, even if nobody hears of it", async () => {
  const fail = () => JSON.parse("{");
  const unsendable = inTenant((query) => {
    query(ADD, ["a"]);
    const unheard = async () => query("insert into users (id, attributes) values ('b', $1)", [{ n: { toJSON: fail } }]);
    unheard().catch(() => {});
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

test("a transaction that has ended sends nothing, not even into the next one", async () => {
  const late = await inTenant((query) => query);
  await inTenant(() => expect(() => late(ADD, ["a"])).toThrow("after the end of its transaction"));
  expect(await users()).toEqual([]);
});

/** A way of its own to the tests' Postgres. */
async function backendAt(change) {
  const url = new URL(process.env.TEST_DATABASE_URL);
  change(url);
  const backend = await connectPostgres(url.href, console);
  onTestFinished(backend.close);
  return backend;
}

test.runIf(onPostgres)(
  "a query_timeout in the address ends a slow statement, and no connection that is done",
  async () => {
    const backend = await backendAt((url) => url.searchParams.set("query_timeout", "3000"));
    const paused = backend.transaction([], async ({ query }) => {
      await query("select", []);
      await expect(backend.query("select pg_sleep($1)", [5])).rejects.toThrow("timeout");
      return query("select 1", [], "array");
    });
    expect(await paused).toEqual([[1]]);
  },
);

/** A backend whose connections carry nothing more from where they meet `~~~~`. */
async function stallingBackend() {
  const { hostname, port } = new URL(process.env.TEST_DATABASE_URL);
  const sockets = [];
  const stalling = createServer((client) => {
    const server = connect(Number(port), hostname);
    for (const socket of [client, server]) sockets.push(socket.on("error", () => {}));
    server.pipe(client);
    client.on("data", (bytes) => {
      const stop = bytes.indexOf("~~~~");
      server.write(stop < 0 ? bytes : bytes.subarray(0, stop));
      if (stop >= 0) client.pause();
    });
  }).listen(0, "127.0.0.1");
  await once(stalling, "listening");
  const backend = await backendAt((url) => Object.assign(url, { host: `127.0.0.1:${stalling.address().port}` }));
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    stalling.close();
  });
  return backend;
}

test.runIf(onPostgres)("a process that stops halfway through a large statement loses its locks", async () => {
  const backend = await stallingBackend();
  const large = "~".repeat(100_000);
  const stalled = [
    [ECHO, [large]],
    [frequent("select $1::text as first_use"), [large]],
    ["select $1::text as unprepared", [large]],
    [`select '${large}'`, []],
  ];
  const locks = stalled.map((_, index) => 4242 + index);
  const stall = (statement, index) =>
    new Promise((locked) => {
      const work = async ({ query }) => {
        await Promise.all([query(ECHO, [""]), query("select pg_advisory_xact_lock($1)", [locks[index]])]);
        locked();
        query(ECHO, ["small"]);
        query(...statement);
      };
      backend.transaction([], work).catch(() => {});
    });
  await Promise.all(stalled.map(stall));

  const areFree = async () =>
    (await backend.urgent("select pg_try_advisory_xact_lock(unnest($1::int[]))", [locks], "array")).flat();
  expect(await areFree()).toEqual(locks.map(() => false));
  await expect.poll(areFree, { timeout: 40_000, interval: 200 }).toEqual(locks.map(() => true));
});
