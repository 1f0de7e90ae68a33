import { call, callThenTell, deferred } from "./world.ts";

const CALLS = { Where: ["get_order"], Refund: ["refund"], Cart: ["read_cart", {}], Print: ["print"] };

/** Makes the call that the message's first word stands for, and then tells what it gave. */
export function byFirstWord(request) {
  const { text } = request.messages.findLast(({ role }) => role === "user");
  const named = CALLS[text.split(/\W/)[0]];
  return callThenTell(named ? call(...named) : { text: ["You said: ", text] })(request);
}

/** Answers in two halves, and holds the second back until `release` is called. */
export function halfway(script = byFirstWord) {
  const { promise, resolve } = deferred();
  const held = (request) => {
    const reply = script(request);
    return reply.calls ? reply : { text: ["First half, ", "second half."], stall: { after: 1, until: promise } };
  };
  return { script: held, release: resolve };
}

export function clientTool(effect, rest = {}) {
  const input = { type: "object", properties: { id: { type: "string" } } };
  return { type: "client", description: "Runs in the app.", effect, input, ...rest };
}

/** A tenant whose refunds the user confirms, with two client tools, and a token of Ana's. */
export async function shop(world, adjust?, script = byFirstWord) {
  const tenant = await world.tenant(script, (config, model) => {
    config.tools.refund.approval = { by: ["requester"], summary: '"Refund order " + input.id' };
    config.tools.read_cart = clientTool("read");
    config.tools.print = clientTool("reversible");
    config.agents.support.tools.push("read_cart", "print");
    adjust?.(config, model);
  });
  tenant.erp.handler = ({ method }) => ({ body: method === "GET" ? "Shipped." : "Refunded." });
  const tokenOf = async (user, rest = {}) => (await tenant.admin.post("/tokens", { user, ...rest })).token;
  const token = await tokenOf("ana");
  return Object.assign(tenant, {
    token,
    tokenOf,
    headers: { authorization: `Bearer ${token}` },
    sessions: async () => (await tenant.admin.get("/sessions")).data.reverse(),
    /** What the model was last sent, as [role, text]. */
    prompt: () => tenant.model.requests.at(-1).messages.map(({ role, text }) => [role, text]),
  });
}

export function byManager(config) {
  config.tools.refund.approval.by = ["manager"];
}

export function withFlow(...steps) {
  return (config) => {
    config.tools.undo_order = {
      type: "flow",
      description: "Undoes.",
      input: { type: "object", properties: {} },
      steps,
    };
    config.agents.support.tools.push("undo_order");
  };
}

export const refundOf = (id) => ({ call: "refund", input: { id } });
