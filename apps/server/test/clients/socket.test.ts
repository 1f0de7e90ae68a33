import { request } from "node:http";
import { json } from "node:stream/consumers";
import { until } from "@arreio/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { streamedTexts, typesOf } from "../support/api.ts";
import { byManager, halfway, shop } from "../support/clients.ts";
import { openSocket } from "../support/socket.ts";
import { useWorld } from "../support/world.ts";

const world = useWorld();

const socketOf = ({ headers }, options = {}) => openSocket(world, { headers, ...options });

function fakeIntervals() {
  vi.useFakeTimers({ toFake: ["setInterval"], shouldClearNativeTimers: true });
  onTestFinished(() => vi.useRealTimers());
}

test("one socket carries several sessions, through an approval and a client's tool, with the cursors of SSE", async () => {
  const tenant = await shop(world);
  const socket = await socketOf(tenant);
  const start = async (input) => socket.ask("start", { sessionId: (await tenant.session()).id, input });
  const [refund, cart, order] = [await start("Refund it."), await start("Cart?"), await start("Where is it?")];
  expect((await socket.whole(order.id)).at(-1).output).toBe("Shipped.");

  const { approvalId } = await socket.sees(refund.id, "approval.requested");
  expect(await socket.ask("decide", { approvalId, approved: true })).toMatchObject({ type: "ok" });
  const [{ id: callId }] = (await socket.sees(cart.id, "run.waiting")).for;
  await socket.ask("result", { runId: cart.runId, callId, result: "Two hats." });
  expect((await socket.whole(cart.id)).at(-1).output).toContain("Two hats.");

  const events = await socket.whole(refund.id);
  expect([events.at(-1).output, tenant.posts().length]).toEqual(["Refunded.", 1]);
  const bySse = await (await tenant.ana.stream(`/runs/${refund.runId}/events`)).done;
  const lasting = (all) => all.filter(({ type }) => !type.endsWith(".delta"));
  expect(lasting(events)).toEqual(lasting(bySse));
});

test("a new socket goes on from a cursor, and a start that is sent again is the same run", async () => {
  const { script, release } = halfway();
  const tenant = await shop(world, undefined, script);
  const start = { sessionId: (await tenant.session()).id, input: "Where is it?", idempotencyKey: "k" };
  const first = await socketOf(tenant);
  const { id, runId } = await first.ask("start", start);
  await first.sees(id, "text.delta");
  first.terminate();

  const second = await socketOf(tenant);
  const seen = first.eventsOf(id);
  const rest = await second.ask("follow", { runId, cursor: seen.at(-1).id });
  expect((await second.ask("start", start)).runId).toBe(runId);
  release();
  const events = [...seen, ...(await second.whole(rest.id))];
  expect(streamedTexts(events)).toEqual(["", "First half, second half."]);

  const past = await second.ask("follow", { runId, cursor: events.at(-1).id });
  expect(await second.whole(past.id)).toEqual([]);
  expect(second.messages.at(-1)).toEqual({ type: "done", id: past.id, complete: true });
});

test("a run can be steered, left and cancelled", async () => {
  const { script, release } = halfway();
  const tenant = await shop(world, undefined, script);
  const socket = await socketOf(tenant);
  const [steered, cancelled] = [await tenant.session(), await tenant.session()];
  const one = await socket.ask("start", { sessionId: steered.id, input: "One." });
  const other = await socket.ask("start", { sessionId: cancelled.id, input: "Other." });
  const watch = await socket.ask("follow", { sessionId: cancelled.id });
  await Promise.all([one, other, watch].map(({ id }) => socket.sees(id, "text.delta")));

  await socket.ask("unfollow", { stream: watch.id });
  await socket.ask("cancel", { runId: other.runId });
  expect((await socket.whole(other.id)).at(-1).stopReason).toBe("cancelled");
  expect(typesOf(socket.eventsOf(watch.id))).not.toContain("run.ended");

  const steer = await socket.ask("steer", { sessionId: steered.id, input: "Two." });
  expect(steer).toEqual({ type: "ok", id: steer.id, runId: one.runId });
  release();
  await socket.whole(one.id);
  expect(tenant.prompt().at(-1)).toEqual(["user", "Two."]);
});

test("a request is refused as its route would refuse it, and the socket stays up", async () => {
  const tenant = await shop(world, byManager);
  const [bobs, own] = [await tenant.session("bob"), await tenant.session()];
  const [bobsRun, ownRun] = [await bobs.say("Refund it."), await own.say("Refund it.")];
  const socket = await socketOf(tenant);
  const statusOf = async (...request) => (await socket.ask(...request)).problem?.status;

  expect([
    await statusOf("start", { sessionId: bobs.id, input: "Hi." }),
    await statusOf("follow", { runId: bobsRun.id }),
    await statusOf("cancel", { runId: bobsRun.id }),
    await statusOf("decide", { approvalId: ownRun.waitingFor[0].id, approved: true }),
    await statusOf("start", { sessionId: own.id, input: " " }),
    await statusOf("follow", { runId: ownRun.id, cursor: "nonsense" }),
    await statusOf("follow", {}),
    await statusOf("shout"),
  ]).toEqual([404, 404, 404, 403, 422, 422, 422, 422]);

  socket.send("{not JSON");
  expect((await until(() => socket.messages.find(({ id }) => id === null))).problem.code).toBe("invalid_json");
  for (let stream = 0; stream < 100; stream++)
    socket.send(JSON.stringify({ type: "follow", id: `s${stream}`, runId: ownRun.id }));
  expect((await socket.ask("follow", { runId: ownRun.id })).problem.code).toBe("too_many_streams");
  socket.send("x".repeat(4 * 1024 * 1024 + 1));
  expect((await socket.closed)[0]).toBe(1009);
});

test("a socket closes when its token expires, also if it came by a ticket", async () => {
  const tenant = await shop(world);
  const token = await tenant.tokenOf("ana", { ttl: "3s" });
  const { path } = await tenant.ana.using(token).post("/tickets", {});
  const sockets = await Promise.all([
    socketOf({ headers: { authorization: `Bearer ${token}` } }),
    openSocket(world, { path }),
  ]);
  for (const { closed } of sockets) expect(await closed).toEqual([4401, "token_expired"]);
});

test("a quiet socket gets heartbeats, and is closed at one when its key was revoked", async () => {
  const tenant = await shop(world);
  const { id, key } = await tenant.admin.post("/keys", { kind: "service" });
  fakeIntervals();
  const socket = await socketOf({ headers: { authorization: `Bearer ${key}`, "arreio-user": "ana" } });
  vi.advanceTimersByTime(15_000);
  await until(() => socket.messages.length > 0);
  expect(socket.messages).toEqual([{ type: "heartbeat" }]);

  await tenant.admin.delete(`/keys/${id}`);
  vi.advanceTimersByTime(15_000);
  expect(await socket.closed).toEqual([4401, "unauthorized"]);
});

test("a client that answers no pings is dropped", async () => {
  const tenant = await shop(world);
  fakeIntervals();
  const socket = await socketOf(tenant, { autoPong: false });
  vi.advanceTimersByTime(3 * 15_000);
  expect((await socket.ask("unfollow", { stream: 1 })).type).toBe("ok");
  vi.advanceTimersByTime(15_000);
  expect((await socket.closed)[0]).toBe(1006);
});

test("a server that stops says so, and waits neither for a stalled socket nor for a refused one", async () => {
  const tenant = await shop(world);
  const [socket, stalled] = [await socketOf(tenant), await socketOf(tenant)];
  stalled.pause();
  await expect(openSocket(world, {})).rejects.toThrow("401");
  await world.restart();
  expect(await socket.closed).toEqual([1001, "server_stopping"]);
});

test("only the socket's route is an upgrade, so a request that offers h2c keeps its body", async () => {
  const tenant = await shop(world);
  const headers = { ...tenant.headers, "content-type": "application/json", connection: "Upgrade", upgrade: "h2c" };
  const answer = await new Promise((resolve) =>
    request(`${world.url}/v1/sessions`, { method: "POST", headers }, resolve).end('{"agent": "support"}'),
  );
  expect(await json(answer)).toMatchObject({ agent: "support", user: "ana" });
  expect((await tenant.ana.send("GET", "/ws")).body.code).toBe("upgrade_required");
});
