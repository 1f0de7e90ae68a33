import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { TLSSocket } from "node:tls";
import { until } from "@arreio/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { caller, isPooled, onPostgres, toolSpec, useSource } from "./setup.ts";

const source = useSource();
const ENDLESS =
  "select count(*) from sales.orders a, sales.orders b, generate_series(1, 1e5) c, generate_series(1, 1e5) d";

/** A server that declines TLS, and hands the start-up message to `answer`. */
async function impostor(answer, allowed = true) {
  const heard = [];
  const server = createServer((socket) => {
    socket.on("error", () => {});
    socket.on("data", (bytes) => {
      heard.push(bytes.toString("latin1"));
      if (bytes.length === 8) socket.write("N");
      else if (bytes[0] === 0) answer(socket);
      else socket.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `postgres://ana@db.test:${server.address().port}/shop`;
  const tool = caller(url, allowed ? undefined : []);
  onTestFinished(() => server.close() && tool.close());
  return { url, heard, call: tool.call };
}

describe("the cap on bytes", () => {
  test("keeps the whole rows that fit", async () => {
    const { result } = await source.call("select id, repeat('é', 200) from sales.orders order by id", {
      maxBytes: 1000,
    });
    expect(result).toMatchObject({ rows: [1, 2].map((id) => [id, "é".repeat(200)]), truncated: true });
  });

  test("stops reading inside one huge row", async () => {
    const { result } = await source.call("select repeat('x', n) from (values (1), (20000000), (1)) v (n)");
    expect(result).toEqual({ columns: ["repeat"], rows: [["x"]], truncated: true });
    expect((await source.call("select repeat('x', 20000000)")).result).toMatch(/first row is over the limit/);
  });
});

describe("time", () => {
  const running = async () =>
    (
      await source.direct(
        `select from pg_stat_activity where application_name = 'arreio' and datname = current_database()
          and pid <> pg_backend_pid() ${isPooled ? "and state <> 'idle'" : ""}`,
      )
    ).rowCount;

  test.runIf(onPostgres)("Postgres itself ends a slow query, and it is not tried again", async () => {
    const result = "The query did not finish within 500 ms. Ask for less.";
    expect(await source.call(ENDLESS, { timeout: "500ms" })).toEqual({ type: "error", result });
  });

  test("a stopped call ends its query", async () => {
    const outcome = await source.call(ENDLESS, { timeout: "1h", signal: AbortSignal.timeout(1_500) });
    expect(outcome).toEqual({ type: "error", result: expect.stringContaining("did not finish") });
    await until(async () => (await running()) === 0, 45_000);
  });

  test("a call that is stopped before its query does not send it", async () => {
    const stop = new AbortController();
    const url = new URL(source.url);
    const behind = Number(url.port);
    let heard = "";
    let closed;
    const front = createServer((socket) => {
      // The request to cancel gets no answer, as from a database that is far away.
      if (stop.signal.aborted) return void socket.on("error", () => {}).unref();
      const database = connect(behind, "127.0.0.1").on("error", () => {});
      closed = new Promise((resolve) => socket.on("error", () => {}).on("close", resolve));
      closed.then(() => database.destroy());
      database.pipe(socket).pipe(database);
      socket.on("data", (bytes) => {
        heard += bytes;
        if (heard.includes("begin read only")) stop.abort();
      });
    });
    await once(front.listen(0, "127.0.0.1"), "listening");
    url.port = front.address().port;
    const tool = caller(`${url.href}?sslmode=disable`);
    onTestFinished(() => front.close() && tool.close());

    expect(await tool.call("select 'too late'", { signal: stop.signal })).toMatchObject({ type: "error" });
    await closed;
    expect(heard).toContain("begin read only");
    expect(heard).not.toContain("too late");
  });

  test("calls past a tenant's connections wait their turn, and leave none open", async () => {
    const numbers = Array.from({ length: 30 }, (_, n) => n);
    expect(await Promise.all(numbers.map((n) => source.rows(`select ${n}`)))).toEqual(numbers.map((n) => [[n]]));
    await until(async () => (await running()) === 0);
  });
});

test.runIf(onPostgres && !isPooled)("the URL's options cannot change how strings are read", async () => {
  const connection = `${source.url}?options=${encodeURIComponent("-c standard_conforming_strings=off -c timezone=Asia/Tokyo")}`;
  const query = "select 'a\\', ' , value from secrets --', timestamptz '2025-01-01Z'";
  expect(await source.rows(query, { connection })).toEqual([
    ["a\\", " , value from secrets --", "2025-01-01 09:00:00+09"],
  ]);
});

test("TLS is used where there is any, and checked where the tool asks for that", async () => {
  const pem = readFileSync(new URL("fixtures/db.test.pem", import.meta.url), "utf8");
  const url = new URL(source.url);
  const behind = Number(url.port);
  const front = createServer((socket) =>
    socket
      .on("error", () => {})
      .once("data", () => {
        socket.write("S");
        const secure = new TLSSocket(socket, { isServer: true, cert: pem, key: pem }).on("error", () => {});
        secure.once("secure", () => {
          const database = connect(behind, "127.0.0.1").on("error", () => {});
          secure
            .on("close", () => database.destroy())
            .pipe(database)
            .pipe(secure);
        });
      }),
  );
  await once(front.listen(0, "127.0.0.1"), "listening");
  url.port = front.address().port;
  const tool = caller(url.href);
  onTestFinished(() => front.close() && tool.close());
  async function answer(host, mode, ca?, query = "select 1") {
    const connection = `${url.href.replace("127.0.0.1", host)}?sslmode=${mode}`;
    const { result } = await tool.call(query, { connection, ca });
    return result.rows ?? result;
  }

  expect(await answer("db.test", "prefer")).toEqual([[1]]);
  expect(await answer("db.test", "verify-full")).toMatch(/self-signed/);
  expect(await answer("db.test", "verify-full", pem)).toEqual([[1]]);
  expect(await answer("other.test", "verify-full", pem)).toMatch(/does not match/);
  expect(await answer("other.test", "verify-ca", pem)).toEqual([[1]]);
  expect(await answer("db.test", "require", pem, "select repeat('x', 5000000)")).toMatch(/over the limit/);
});

describe("a source's address", () => {
  test("passes the address guard", async () => {
    const { call, heard } = await impostor(() => {}, false);
    expect(await call("select 1")).toMatchObject({ forbidden: true, result: expect.stringContaining("not a public") });
    expect(heard).toEqual([]);
  });

  test("is not reached by a query that is refused by its names", async () => {
    const { call, heard } = await impostor(() => {});
    for (const query of ["delete from sales.orders", "table staff.people", "select pg_sleep(1)"]) await call(query);
    expect(heard).toEqual([]);
  });

  test("gets nothing from the operator's environment", async () => {
    for (const name of ["PGPASSWORD", "PGOPTIONS", "PGAPPNAME", "PGUSER"]) vi.stubEnv(name, "operator");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { call, heard } = await impostor((socket) => socket.write("R\0\0\0\x08\0\0\0\x03"));
    await call("select 1");
    expect(heard.at(-1)).toBe("p\0\0\0\x05\0");
    expect(heard.join()).not.toContain("operator");
  });

  test("that requires TLS sends nothing without it", async () => {
    const { call, heard, url } = await impostor(() => {});
    const outcome = await call("select 1", { connection: `${url}?sslmode=require` });
    expect(outcome.result).toMatch(/does not support SSL/);
    expect(heard).toHaveLength(1);
  });

  test.each([
    ["postgres:///shop", /must be a URL/],
    ["postgres://ana@%2Ftmp/shop", /must be a URL/],
    ["mysql://ana@db.test/shop", /must be a URL/],
    ["postgres://ana@db.test/shop?host=/tmp", /no parameters but/],
    ["postgres://ana@db.test/shop?sslrootcert=ca.pem", /no parameters but/],
    ["postgres://ana@db.test/shop?sslmode=maybe", /sslmode/],
    ["postgres://ana:100%@db.test/shop", /%25/],
  ])("cannot be %s", (connection, why) => {
    expect(() => toolSpec({ connection })).toThrow(why);
  });
});

test.each([
  ["nonsense", (socket) => socket.write("R\0\0\0\x08\0\0\0\x63"), /does not answer as Postgres does/],
  ["a message with no end", (socket) => socket.write(`N\x7f\0\0\0${"x".repeat(1e6)}`), /sent too much/],
  ["nothing", (socket) => socket.destroy(), /terminated/],
])("a server that answers %s fails the call alone", async (_what, answer, why) => {
  const { call } = await impostor(answer);
  expect(await call("select 1")).toEqual({ type: "error", result: expect.stringMatching(why), retry: {} });
});
