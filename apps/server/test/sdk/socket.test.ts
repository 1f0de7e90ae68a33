import { Arreio } from "@arreio/client";
import { MAX_BODY_BYTES } from "@arreio/contract";
import { until } from "@arreio/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import { call, deferred, useWorld } from "../support/world.ts";
import { collect, openShop, REFUND, steps, textOf, WORDS, withoutDeltas } from "./shop.ts";

const world = useWorld();
const input = "Go.";

function socketOf(arreio) {
  const socket = arreio.socket({ WebSocket });
  onTestFinished(() => socket.close());
  return socket;
}

/** Writes two words, and the rest once `go` is called. */
function held() {
  const { promise, resolve } = deferred();
  return { script: steps({ text: WORDS, stall: { after: 2, until: promise } }), go: resolve };
}

test("two sessions share a socket, and each gets its events once through every break", async () => {
  const { tenant, wire, arreio, sessionId } = await openShop(world, steps(...REFUND, { text: WORDS }));
  const socket = socketOf(arreio);
  const locate = vi.fn(() => "Recife");
  const ids = [sessionId, (await arreio.sessions.create({ agent: "support" })).id];
  for (const lost of [/"type":"ok"/, /"run\.waiting"/, /"approval\.decided"/, /lovely/]) wire.cutAt(lost);

  const approve = ({ type, approvalId }) =>
    type === "approval.requested" && socket.decide(approvalId, { approved: true });
  const both = await Promise.all(ids.map((id) => collect(socket.start(id, { input }, { tools: { locate } }), approve)));

  for (const [index, events] of both.entries()) {
    expect(withoutDeltas(events)).toEqual(withoutDeltas(await collect(arreio.runs.events(events[0].runId))));
    expect(textOf(events)).toBe(WORDS.join(""));
    expect((await arreio.sessions.runs(ids[index])).data).toHaveLength(1);
  }
  expect(locate).toHaveBeenCalledTimes(2);
  expect(tenant.posts()).toHaveLength(2);
  expect([wire.cuts, wire.upgrades]).toEqual([4, 5]);
});

test("a request whose answer is lost is repeated, and counts once", async () => {
  const { tenant, wire, arreio, sessionId } = await openShop(world, steps(call("locate", {})));
  const socket = socketOf(arreio);
  const { id, waitingFor } = await arreio.runs.create(sessionId, { input });
  wire.cutAt(/"type":"ok"/);
  await socket.report(id, { callId: waitingFor[0].id, result: "Olinda" });
  expect(wire.cuts).toBe(1);
  expect((await tenant.reaches(id)).output).toContain("Olinda");
  await expect(socket.report(id, { callId: waitingFor[0].id })).rejects.toMatchObject({ code: "already_settled" });
});

test("a run is steered and cancelled", async () => {
  const { arreio, sessionId } = await openShop(world, held().script);
  const socket = socketOf(arreio);
  const events = await collect(socket.start(sessionId, { input }), async ({ type, runId }) => {
    if (type !== "step.started") return;
    expect(await socket.steer(sessionId, { input: "Hurry." })).toEqual({ runId });
    await socket.cancel(runId);
  });
  const { id: cursor, runId, stopReason } = events.at(-1);
  expect(stopReason).toBe("cancelled");
  expect(await collect(socket.follow({ runId }, { cursor }))).toEqual([]);
});

test("a stream outlives its token if the key is a function, and otherwise says that it expired", async () => {
  const { script, go } = held();
  const { wire, mint, token, sessionId } = await openShop(world, script);
  const brief = await mint(5);
  const key = vi.fn(() => token).mockReturnValueOnce(brief);
  const renewed = collect(socketOf(new Arreio({ url: wire.url, key })).start(sessionId, { input }));
  const fixed = collect(socketOf(new Arreio({ url: wire.url, key: brief })).follow({ sessionId }));
  await expect(fixed).rejects.toMatchObject({ code: "token_expired" });
  await until(() => wire.upgrades === 3);
  go();
  expect(textOf(await renewed)).toBe(WORDS.join(""));
});

test("a stream goes on after the server restarts", async () => {
  const { arreio, sessionId } = await openShop(world, steps(call("locate", {}), { text: WORDS }));
  const tools = { locate: () => world.restart() };
  expect(textOf(await collect(socketOf(arreio).start(sessionId, { input }, { tools })))).toBe(WORDS.join(""));
});

test("streams that are left give up their places on the socket", async () => {
  const { wire, arreio, sessionId } = await openShop(world, steps({ text: "Hello." }));
  const socket = socketOf(arreio);
  await arreio.runs.create(sessionId, { input });
  for (let count = 0; count <= 100; count++) for await (const _event of socket.follow({ sessionId })) break;
  expect(wire.upgrades).toBe(1);
});

test("a refusal fails its own request, and leaves the socket open", async () => {
  const { wire, arreio, sessionId } = await openShop(world, steps({ text: "Hello." }));
  const socket = socketOf(arreio);
  const runId = crypto.randomUUID();
  const refusals = [
    collect(socket.follow({ runId })),
    collect(socket.start(sessionId, { input: " " })),
    socket.report(runId, { callId: "a", result: JSON.parse(`${"[".repeat(200)}${"]".repeat(200)}`) }),
    socket.report(runId, { callId: "a", result: "x".repeat(MAX_BODY_BYTES) }),
  ];
  const statuses = (await Promise.allSettled(refusals)).map(({ reason }) => reason?.status);
  expect(statuses).toEqual([404, 422, 422, 413]);
  expect(textOf(await collect(socket.start(sessionId, { input })))).toBe("Hello.");
  expect(wire.upgrades).toBe(1);
});

test("close fails what is under way and what comes later, and cancels nothing", async () => {
  const { script, go } = held();
  const { tenant, arreio, sessionId } = await openShop(world, script);
  const socket = socketOf(arreio);
  const stream = socket.start(sessionId, { input });
  await expect(collect(stream, () => socket.close())).rejects.toMatchObject({ code: "socket_closed" });
  await expect(socket.cancel(stream.runId)).rejects.toMatchObject({ code: "socket_closed" });
  go();
  expect((await tenant.reaches(stream.runId)).stopReason).toBe("completed");
});
