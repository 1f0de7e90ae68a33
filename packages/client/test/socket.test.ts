import { MAX_BODY_BYTES } from "@arreio/contract";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Arreio, MAX_RECONNECTS } from "../src/index.ts";
import { MAX_SILENCE_MS } from "../src/line.ts";
import { MAX_REQUEST_BYTES, MAX_UNREAD } from "../src/link.ts";
import { collect } from "./setup.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** A socket on a fake clock, to a server that `answer` plays. */
function setup(answer) {
  const opened = [];
  const sent = [];
  class WebSocket extends EventTarget {
    constructor(url) {
      super();
      opened.push({ url, at: Date.now() });
      setTimeout(() => this.emit("open"));
    }
    emit = (type, fields?) => this.dispatchEvent(Object.assign(new Event(type), fields));
    close = () => this.emit("close", { code: 1006, reason: "" });
    send(text) {
      const request = JSON.parse(text);
      sent.push(request);
      const reply = (message) => this.emit("message", { data: JSON.stringify({ id: request.id, ...message }) });
      setTimeout(() => answer({ request, reply, close: this.close, count: opened.length }));
    }
  }
  const fetch = async () => ({ ok: true, text: async () => '{"path":"/v1/ws?ticket=t"}' });
  const arreio = new Arreio({ url: "https://arreio.test/agents/", key: "k", fetch });
  return { socket: arreio.socket({ WebSocket }), opened, sent };
}

async function outcome(work) {
  const settled = work.catch((error) => error);
  await vi.runAllTimersAsync();
  return settled;
}

test("a request is given up on a socket that always drops, having kept its key", async () => {
  const { socket, opened, sent } = setup(({ close }) => close());
  expect((await outcome(socket.decide("a1", { approved: true }))).code).toBe("stream_lost");
  expect(opened.map(({ url }) => url)).toEqual(
    Array(MAX_RECONNECTS + 1).fill("wss://arreio.test/agents/v1/ws?ticket=t"),
  );
  expect([...new Set(sent.map(({ idempotencyKey }) => idempotencyKey))]).toEqual([expect.any(String)]);
});

test("a socket that goes silent is replaced, a bounded number of times", async () => {
  const { socket, opened } = setup(({ reply }) => reply({ type: "ok", follows: true }));
  expect((await outcome(collect(socket.follow({ sessionId: "s1" })))).code).toBe("stream_lost");
  expect(opened).toHaveLength(MAX_RECONNECTS + 1);
  expect(opened[1].at - opened[0].at).toBeGreaterThanOrEqual(MAX_SILENCE_MS);
});

test("heartbeats renew the attempts of a quiet stream", async () => {
  const { socket, opened } = setup(({ reply, close, count }) => {
    if (count > 30) return close();
    reply({ type: "ok", follows: true });
    setTimeout(() => reply({ type: "heartbeat" }), 15_000);
    setTimeout(close, 20_000);
  });
  await outcome(collect(socket.follow({ sessionId: "s1" })));
  expect(opened).toHaveLength(30 + MAX_RECONNECTS);
});

test("a reader that falls behind holds a bounded number of events, and misses none", async () => {
  const total = MAX_UNREAD * 2;
  const { socket, opened, sent } = setup(({ request: { type, cursor = 0 }, reply }) => {
    reply({ type: "ok", runId: "r1", follows: type === "follow" || undefined });
    if (type !== "follow") return;
    for (let at = Number(cursor) + 1; at <= total; at++)
      reply({ type: "event", cursor: `${at}`, event: { type: at === total ? "run.ended" : "a" } });
  });
  const events = await outcome(collect(socket.follow({ runId: "r1" })));
  expect(events.map(({ id }) => Number(id))).toEqual(Array.from({ length: total }, (_, index) => index + 1));
  expect(sent.slice(1, 3)).toMatchObject([{ type: "unfollow", stream: sent[0].id }, { cursor: `${MAX_UNREAD - 1}` }]);
  expect(opened).toHaveLength(1);
});

test("a rate limit is thrown at once", async () => {
  const { socket, sent } = setup(({ reply }) =>
    reply({ type: "error", problem: { status: 429, code: "rate_limited" } }),
  );
  expect((await outcome(collect(socket.start("s1", { input: "hi" })))).code).toBe("rate_limited");
  expect(sent.filter(({ type }) => type === "start")).toHaveLength(1);
});

test("with no WebSocket at hand, the error says what to pass", () => {
  vi.stubGlobal("WebSocket", undefined);
  onTestFinished(() => vi.unstubAllGlobals());
  expect(() => new Arreio({ url: "http://arreio.test", key: "k" }).socket()).toThrow("socket({ WebSocket })");
});

test("the limit on a request is the server's", () => {
  expect(MAX_REQUEST_BYTES).toBe(MAX_BODY_BYTES);
});
