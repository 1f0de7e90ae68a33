import { Arreio } from "@arreio/client";
import { startWire } from "../support/wire.ts";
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
