import { until } from "@arreio/testkit";
import { expect, onTestFinished, test } from "vitest";
import { openSocket } from "./support/socket.ts";
import { OPERATOR_KEY, useWorld } from "./support/world.ts";

// Such a process never has time to spare.
const world = useWorld({ ARREIO_BUSY_PERCENT: "0" });

async function held() {
  const response = await fetch(`${world.url}/metrics`, { headers: { authorization: `Bearer ${OPERATOR_KEY}` } });
  return Number(/^arreio_requests_held (\d+)/m.exec(await response.text())[1]);
}

test("another tenant and the operator are answered while a flood waits, and all of the flood is in the end", async () => {
  const [flooder, other] = [await world.tenant(), await world.tenant()];
  const { id } = await flooder.session();
  for (let open = 0; open < 4; open++) onTestFinished((await flooder.ana.stream(`/sessions/${id}/events`)).close);
  const flood = Promise.all(Array.from({ length: 200 }, () => flooder.ana.send("GET", "/me")));
  await until(async () => (await held()) > 100);

  await other.ana.get("/me");
  const headers = { authorization: `Bearer ${OPERATOR_KEY}`, "arreio-tenant": flooder.id };
  expect((await fetch(`${world.url}/v1/me`, { headers })).status).toBe(200);
  expect(await held()).toBeGreaterThan(0);
  expect(new Set((await flood).map(({ status }) => status))).toEqual(new Set([200]));
});

test("sockets, dropped streams, refusals and jobs all give their places back", async () => {
  const [tenant] = [await world.tenant(() => ({ text: "Done." })), await world.tenant()];
  const session = await tenant.session();
  const headers = { authorization: `Bearer ${tenant.admin.key}`, "arreio-user": "ana" };

  const socket = await openSocket(world, { headers });
  expect((await socket.ask("follow", { sessionId: session.id })).type).toBe("ok");
  expect((await socket.ask("follow")).type).toBe("error");
  socket.terminate();
  (await tenant.ana.stream(`/sessions/${session.id}/events`)).close();
  expect((await tenant.ana.send("POST", "/sessions", { agent: 7 })).status).toBe(422);
  await tenant.reaches((await session.say("Hi.", { background: true })).id);

  // Four go straight in only if nothing else is under way.
  const [{ turnstile }, { uid }] = [world.server.services, await tenant.ref()];
  async function waitingOf(count, kind) {
    const entering = Array.from({ length: count }, () => turnstile.enter(uid, kind));
    const { waiting } = turnstile;
    for (const leave of await Promise.all(entering)) leave();
    return waiting;
  }
  for (const kind of ["request", "job"]) {
    await until(async () => (await waitingOf(4, kind)) === 0);
    expect(await waitingOf(6, kind)).toBe(2);
  }
});
