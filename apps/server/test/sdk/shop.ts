import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Arreio } from "@arreio/client";
import { onTestFinished } from "vitest";
import { call } from "../support/world.ts";

export const LOCATE = { type: "client", description: "Where the user is.", effect: "read", input: { type: "object" } };

/** Each of `replies` in turn for one message, and then what the last call gave. */
export function steps(...replies) {
  return ({ messages }) => {
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
    return replies[turn.filter(({ role }) => role === "assistant").length] ?? { text: messages.at(-1).text };
  };
}

export const WORDS = ["Refunded, ", "and ", "Recife ", "is ", "lovely."];
export const REFUND = [call("get_order"), call("locate", {}), call("refund")];

/** A tenant with a client tool and a refund to confirm, and Ana's client, which reaches it through `wire`. */
export async function openShop(world, script, adjust?) {
  const tenant = await world.tenant(script, (config) => {
    config.tools.locate = LOCATE;
    config.tools.refund.approval = { by: ["requester"] };
    config.agents.support.tools.push("locate");
    adjust?.(config);
  });
  const wire = await startWire(world);
  const mint = async (ttl = "1h") => (await tenant.admin.post("/tokens", { user: "ana", ttl })).token;
  const token = await mint();
  const arreio = new Arreio({ url: wire.url, key: token });
  const session = await arreio.sessions.create({ agent: "support" });
  return { tenant, wire, mint, token, arreio, sessionId: session.id };
}

/** A TCP relay to the server. `cutAt` breaks every connection, once, in place of passing on bytes that match. */
async function startWire(world) {
  const sockets = new Set();
  const traps = new Set();
  const relay = createServer((near) => {
    const far = connect(new URL(world.url).port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => sockets.delete(from) && to.end());
      from.on("data", (bytes) => {
        const text = bytes.toString("latin1");
        const trap = [...traps].find((pattern) => pattern.test(text));
        if (traps.delete(trap)) return wire.cut();
        if (text.startsWith("HTTP/1.1 101")) wire.upgrades++;
        to.write(bytes);
      });
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const wire = {
    url: `http://127.0.0.1:${relay.address().port}`,
    cuts: 0,
    upgrades: 0,
    cutAt: (pattern) => traps.add(pattern),
    cut() {
      wire.cuts++;
      for (const socket of sockets) socket.destroy();
    },
  };
  onTestFinished(() => {
    relay.close();
    wire.cut();
  });
  return wire;
}

export async function collect(stream, each?) {
  const events = [];
  for await (const event of stream) {
    events.push(event);
    await each?.(event);
  }
  return events;
}

export const textOf = (events) => events.flatMap(({ type, text }) => (type === "text.delta" ? text : [])).join("");
export const withoutDeltas = (events) => events.filter(({ type }) => type !== "text.delta").map(({ id }) => id);
