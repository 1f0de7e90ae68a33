import { all } from "./scenes.ts";
import { call, callThenTell, httpTool } from "./world.ts";

export const ID = { id: { expr: "input.id" } };
export const step = (tool, rest = {}) => ({ call: tool, input: ID, ...rest });

/** `hold` is undone by `release`. The agent has the flow `book`, and none of the tools that it calls. */
export function withFlow(steps, keys = {}) {
  return (config) => {
    Object.assign(config.tools, {
      hold: httpTool("reversible", "POST", "/hold/{id}", { undo: { tool: "release", input: ID } }),
      release: httpTool("reversible", "POST", "/release/{id}"),
      charge: httpTool("irreversible", "POST", "/charge/{id}", { approval: { by: ["manager"] } }),
      book: { type: "flow", description: "Books.", input: config.tools.get_order.input, steps, ...keys },
    });
    config.agents.support.tools = ["book"];
  };
}

/** Its model calls the flow, and then repeats the result. */
export function flowTenant(world, steps, ...changes) {
  const isAside = ({ text }) => /^<system-notice>A (flow told|person checked)/.test(text);
  const script = ({ messages }) => callThenTell(call("book"))({ messages: messages.filter((one) => !isAside(one)) });
  return world.tenant(script, all(withFlow(steps), ...changes));
}

/** A session's runs, as "kind stopReason". */
export async function runsOf(tenant, { sessionId }) {
  const { data } = await tenant.admin.get(`/sessions/${sessionId}/runs`);
  return data.map(({ kind, stopReason, status }) => `${kind} ${stopReason ?? status}`);
}

export async function messagesOf(tenant, { sessionId }) {
  return (await tenant.admin.get(`/sessions/${sessionId}/messages`)).data.map(({ text }) => text);
}
