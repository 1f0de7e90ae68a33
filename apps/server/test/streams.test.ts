import { connect } from "node:net";
import { sequence, until } from "@arreio/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { streamedTexts, typesOf } from "./support/api.ts";
import { call, callThenTell, deferred, useWorld } from "./support/world.ts";

const world = useWorld();

const sawText = (events, text) =>
  until(() => events.some((event) => event.type === "text.delta" && event.text.includes(text)));

test("from any cursor, each later event arrives once and the deltas add up", async () => {
  const slow = { chunkDelayMs: 5 };
  const tenant = await world.tenant(
    sequence(
      { text: ["Wrong ", "start"], cut: { after: 2 }, ...slow },
      {
        reasoning: "Hm.",
        text: ["Let ", "me ", "see."],
        calls: [{ name: "get_order", input: { id: "7" } }, { name: "nope" }],
        ...slow,
      },
      { text: ["It ", "has ", "shipped."], ...slow },
    ),
  );
  const session = await tenant.session();
  const { done, runId } = await session.stream("Hi.");
  const live = await done;
  expect(typesOf(live).slice(0, 5)).toEqual([
    "run.started",
    "step.started",
    "text.reset",
    "recovery.attempted",
    "step.started",
  ]);
  expect(new Set(live.map(({ id }) => id)).size).toBe(live.length);

  for (const [index, { id }] of live.entries()) {
    const streamed = await (await tenant.ana.stream(`/runs/${runId}/events`, undefined, { "last-event-id": id })).done;
    const listed = (await tenant.ana.get(`/sessions/${session.id}/events?cursor=${id}`)).data;
    expect(listed).toEqual(streamed);
    const joined = [...live.slice(0, index + 1), ...streamed];
    expect(typesOf(joined)).toEqual(typesOf(live));
    expect(streamedTexts(joined)).toEqual(["Let me see.", "It has shipped."]);
  }
});

test("a disconnect does not cancel, and a reader that comes in the middle of a step gets its text live", async () => {
  const gate = deferred();
  const tenant = await world.tenant(
    sequence({ text: ["Hello ", "there, ", "Ana."], stall: { after: 2, until: gate.promise } }),
  );
  const first = await (await tenant.session()).stream("Hi.");
  await sawText(first.events, "there");
  first.close();
  await first.done;

  const path = `/runs/${first.runId}/events`;
  const late = await tenant.ana.stream(path);
  const resumed = await tenant.ana.stream(path, undefined, { "last-event-id": first.events.at(-1).id });
  await sawText(late.events, "Hello there, ");
  gate.resolve();

  expect(streamedTexts(await late.done)).toEqual(["Hello there, Ana."]);
  expect(streamedTexts([...first.events, ...(await resumed.done)])).toEqual(["Hello there, Ana."]);
  expect(await tenant.model.requests[0].closed).toBe("finished");
});

test("a slow read is announced while it runs", async () => {
  const gate = deferred();
  const tenant = await world.tenant(callThenTell(call("get_order")));
  tenant.erp.handler = () => gate.promise;
  const { events, done } = await (await tenant.session()).stream("Hi.");
  await until(() => typesOf(events).includes("tool.started"));
  gate.resolve({ body: "Late." });
  expect((await done).at(-1).output).toBe("Late.");
});

test("a session's stream goes on from run to run, and ends when the session is deleted", async () => {
  const tenant = await world.tenant(sequence({ text: "One." }, { text: "Two." }));
  const session = await tenant.session();
  await session.say("First.");
  const { events, done } = await tenant.ana.stream(`/sessions/${session.id}/events`);
  await session.say("Second.", { background: true });
  await until(() => events.filter(({ type }) => type === "run.ended").length === 2);
  expect(streamedTexts(events)).toEqual(["One.", "Two."]);
  await tenant.ana.delete(`/sessions/${session.id}`);
  await done;
});

test("users see a call's input and result only for a tool that shows them, and admins always", async () => {
  const both = { calls: ["get_order", "refund"].map((name) => ({ name, input: { id: "7" } })) };
  const tenant = await world.tenant(sequence(both, { text: "Done." }), (config) => {
    config.tools.get_order.show = true;
  });
  const { done, runId } = await (await tenant.session()).stream("Hi.");
  const shown = (events) =>
    events.filter(({ type }) => type.startsWith("tool.")).map(({ input, result }) => input ?? result);
  expect(shown(await done)).toEqual([{ id: "7" }, { ok: true }, undefined, undefined]);
  expect(shown(await tenant.events(runId))).toEqual([{ id: "7" }, { ok: true }, { id: "7" }, { ok: true }]);
});

test("a quiet stream gets heartbeats", async () => {
  const tenant = await world.tenant();
  const session = await tenant.session();
  vi.useFakeTimers({ toFake: ["setInterval"], shouldClearNativeTimers: true });
  try {
    const headers = { authorization: `Bearer ${tenant.admin.key}`, accept: "text/event-stream" };
    const reader = (await fetch(`${world.url}/v1/sessions/${session.id}/events`, { headers })).body.getReader();
    vi.advanceTimersByTime(15_000);
    expect(Buffer.from((await reader.read()).value).toString()).toBe(": heartbeat\n\n");
    await reader.cancel();
  } finally {
    vi.useRealTimers();
  }
});

test("streams that were queued on a connection that broke stop following", async () => {
  const tenant = await world.tenant();
  const { id } = await tenant.session();
  const follow = vi.spyOn(world.server.services.followers, "follow");
  onTestFinished(() => follow.mockRestore());
  const headers = `Host: a\r\nAccept: text/event-stream\r\nAuthorization: Bearer ${tenant.admin.key}`;
  const connection = connect(Number(new URL(world.url).port), "127.0.0.1").resume();
  connection.write(`GET /v1/sessions/${id}/events HTTP/1.1\r\n${headers}\r\n\r\n`.repeat(3));

  const stopped = () => follow.mock.calls.map(([, , signal]) => signal.aborted);
  await expect.poll(stopped).toEqual([false, false, false]);
  connection.destroy();
  await expect.poll(stopped).toEqual([true, true, true]);
});
