import { once } from "node:events";
import { until } from "@arreio/testkit";
import { onTestFinished } from "vitest";
import WebSocket from "ws";

/** A plain socket, which keeps all that it is sent. It rejects with the status of a refused handshake. */
export async function openSocket({ url }, { path = "/v1/ws", ...options }) {
  const socket = new WebSocket(url.replace("http", "ws") + path, options);
  const messages = [];
  socket.on("message", (bytes) => messages.push(JSON.parse(bytes)));
  const closed = new Promise((resolve) => socket.on("close", (code, reason) => resolve([code, `${reason}`])));
  await once(socket, "open");
  onTestFinished(() => socket.terminate());

  let requests = 0;
  const find = (id, ...types) =>
    until(() => messages.find((message) => message.id === id && types.includes(message.type)));
  const eventsOf = (stream) =>
    messages
      .filter(({ id, type }) => id === stream && type === "event")
      .map(({ cursor: id, event }) => ({ id, ...event }));
  return Object.assign(socket, {
    messages,
    closed,
    eventsOf,
    ask(type, fields = {}) {
      const id = ++requests;
      socket.send(JSON.stringify({ type, id, ...fields }));
      return find(id, "ok", "error");
    },
    sees: (stream, wanted) => until(() => eventsOf(stream).find(({ type }) => type === wanted)),
    /** A stream's events, once it is over. */
    whole: (stream) => find(stream, "done").then(() => eventsOf(stream)),
  });
}
