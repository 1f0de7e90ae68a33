import { once } from "node:events";
import { connect } from "node:net";
import { until } from "@arreio/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { api } from "./support/api.ts";
import { openSocket } from "./support/socket.ts";
import { OPERATOR_KEY, useWorld } from "./support/world.ts";

// Such a process never has time to spare.
const world = useWorld({ ARREIO_BUSY_PERCENT: "0" });
const bearer = (key, more = {}) => ({ authorization: `Bearer ${key}`, ...more });

async function held() {
  const response = await fetch(`${world.url}/metrics`, { headers: bearer(OPERATOR_KEY) });
  return Number(/^arreio_requests_held (\d+)/m.exec(await response.text())[1]);
}

const newTenant = () => world.tenant(() => ({ text: "Done." }));

/** Fills a tenant's line for some 20 s, or until the function that it returns is called. No `senders` means jobs. */
async function crowd(tenant, senders?) {
  const [{ turnstile }, { uid }, gone] = [world.server.services, await tenant.ref(), []];
  (await turnstile.enter({ tenant: "other" })).leave();
  const abandoned = () => gone[gone.push(new AbortController()) - 1].signal;
  const passes = Array.from({ length: 500 }, (_, index) =>
    turnstile.enter({ tenant: uid, sender: senders?.(index), abandoned }).catch(() => undefined),
  );
  async function disperse() {
    for (const each of gone) each.abort();
    for (const pass of await Promise.all(passes.splice(0))) pass?.leave();
  }
  onTestFinished(disperse);
  return disperse;
}
const manyUsers = (index) => `user:${index}`;

/** Checks that `work` is still waiting after a whole turn of `other`. */
async function overtaken(other, work) {
  let hasEnded = false;
  work.finally(() => (hasEnded = true)).catch(() => {});
  expect((await (await other.session()).say("Hi.")).output).toBe("Done.");
  expect(hasEnded).toBe(false);
}

test("a flooding tenant's requests and messages wait, and another tenant's and the operator's do not", async () => {
  const [tenant, other] = [await newTenant(), await newTenant()];
  const operator = bearer(OPERATOR_KEY, { "arreio-tenant": tenant.id });
  const sockets = [bearer(tenant.admin.key), operator].map((headers) => openSocket(world, { headers }));
  const [own, operators] = await Promise.all(sockets);
  const disperse = await crowd(tenant, manyUsers);

  const waiting = [tenant.ana.send("GET", "/me"), own.ask("unfollow", { stream: 1 })];
  await overtaken(other, Promise.race(waiting));
  expect((await fetch(`${world.url}/v1/me`, { headers: operator })).status).toBe(200);
  expect((await operators.ask("unfollow", { stream: 1 })).type).toBe("ok");
  expect(await held()).toBeGreaterThan(2);
  await disperse();
  expect(await Promise.all(waiting)).toMatchObject([{ status: 200 }, { type: "ok" }]);
});

test("its background runs wait too", async () => {
  const [tenant, other] = [await newTenant(), await newTenant()];
  const disperse = await crowd(tenant);
  const ended = tenant.reaches((await (await tenant.session()).say("Hi.", { background: true })).id);
  await overtaken(other, ended);
  await overtaken(other, ended);
  await disperse();
  expect((await ended).output).toBe("Done.");
});

test("a key that is revoked while its request waits does nothing", async () => {
  const [tenant, other] = [await newTenant(), await newTenant()];
  const { id, key } = await tenant.admin.post("/keys", { kind: "admin" });
  const disperse = await crowd(tenant, manyUsers);
  const minted = api(() => world.url, key).send("POST", "/keys", { kind: "admin" });
  await overtaken(other, minted);
  const headers = bearer(OPERATOR_KEY, { "arreio-tenant": tenant.id });
  expect((await fetch(`${world.url}/v1/keys/${id}`, { method: "DELETE", headers })).status).toBe(204);
  await disperse();
  expect((await minted).status).toBe(401);
});

test("sockets, dropped streams, abandoned waits, refusals and jobs all give their places back", async () => {
  const [tenant, other] = [await newTenant(), await newTenant()];
  const session = await tenant.session();
  const headers = bearer(tenant.admin.key, { "arreio-user": "ana" });
  const socket = await openSocket(world, { headers });
  expect((await socket.ask("follow", { sessionId: session.id })).type).toBe("ok");
  expect((await socket.ask("follow")).type).toBe("error");
  socket.terminate();
  (await tenant.ana.stream(`/sessions/${session.id}/events`)).close();
  expect((await tenant.ana.send("POST", "/sessions", { agent: 7 })).status).toBe(422);
  await tenant.reaches((await session.say("Hi.", { background: true })).id);

  const [disperse, gone] = [await crowd(tenant, manyUsers), new AbortController()];
  const body = JSON.stringify({ agent: "support" });
  const json = { ...headers, "content-type": "application/json" };
  await overtaken(
    other,
    fetch(`${world.url}/v1/sessions`, { method: "POST", headers: json, body, signal: gone.signal }),
  );
  gone.abort();
  await (await other.session()).say("Hi.");
  await disperse();

  // However many go through, four at a time wait only if something else is still under way.
  const [{ turnstile }, { uid }] = [world.server.services, await tenant.ref()];
  async function anyWaits(count, sender) {
    const first = await turnstile.enter({ tenant: uid, sender });
    const passes = [];
    for (let round = 0; round < 12; round++) {
      passes.push(
        ...(await Promise.all(Array.from({ length: count - 1 }, () => turnstile.enter({ tenant: uid, sender })))),
      );
      for (const { leave } of passes.slice(1 - count)) leave();
    }
    first.leave();
    return passes.some(({ hasWaited }) => hasWaited);
  }
  for (const sender of ["ana", undefined]) {
    await until(async () => !(await anyWaits(4, sender)));
    expect(await anyWaits(5, sender)).toBe(true);
  }
  expect((await tenant.ana.get("/sessions")).data).toHaveLength(1);
});

test("a server that stops tells those who wait to try again", async () => {
  const [tenant, other] = [await newTenant(), await newTenant()];
  await crowd(tenant, manyUsers);
  const waiting = tenant.ana.send("GET", "/me");
  await overtaken(other, waiting);
  await world.restart();
  expect(await waiting).toMatchObject({ status: 503, body: { code: "unavailable" } });
});

test("a quiet socket holds no place, nor do requests that were queued on a connection that broke", async () => {
  const { turnstile } = world.server.services;
  const enter = turnstile.enter.bind(turnstile);
  const passes = [];
  const spy = vi.spyOn(turnstile, "enter").mockImplementation(async (arrival) => {
    const pass = await enter(arrival);
    passes.push(vi.spyOn(pass, "leave"));
    return pass;
  });
  onTestFinished(() => spy.mockRestore());
  const tenant = await newTenant();
  const { id } = await tenant.session();
  await openSocket(world, { headers: bearer(tenant.admin.key) });

  const before = passes.length;
  const get = (path) => `GET /v1${path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${tenant.admin.key}\r\n\r\n`;
  const connection = connect(Number(new URL(world.url).port), "127.0.0.1").resume();
  await once(connection, "connect");
  connection.write([get("/me"), get(`/sessions/${id}/events`), get("/me"), get("/me")].join(""));
  await until(() => passes.length === before + 4);
  connection.destroy();
  await expect.poll(() => passes.map(({ mock }) => mock.calls.length)).toEqual(passes.map(() => 1));
});
