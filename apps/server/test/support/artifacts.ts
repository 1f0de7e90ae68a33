import { api } from "./api.ts";
import { all, eventsOf } from "./scenes.ts";
import { call, callThenTell, httpTool } from "./world.ts";

export const ORDER = {
  tool: "get_order",
  input: { id: { $param: "id" } },
  params: { id: { type: "string", default: "7" } },
};

/** `search` takes any arguments, and the ERP answers every request with what it was sent. */
function withArtifacts(config) {
  config.tools.get_order.bind = { customer: { expr: "user.id" } };
  config.tools.search = httpTool("read", "POST", "/search", { input: { type: "object" } });
  config.agents.support.tools.push("search", "publish_artifact");
  config.roles.guest = { agents: [], tools: [] };
}

/** A tenant whose model publishes whatever a test gives it. */
export async function studio(world, adjust = () => {}) {
  let next;
  const script = (request) => callThenTell(call("publish_artifact", next))(request);
  const tenant = await world.tenant(script, all(withArtifacts, adjust));
  tenant.erp.handler = ({ path, query, body }) => ({ body: body ?? { path, ...query } });

  /** How the call ended, with the fields of its result. */
  async function publish(input = {}, user = "ana") {
    next = { title: "Orders", html: "<h1>Orders</h1>", queries: { order: ORDER }, ...input };
    const session = await tenant.session(user);
    const run = await session.say("Chart it.");
    const { status, result, callId } = (await eventsOf(tenant, run.id, "tool.finished")).at(-1);
    return { status, result, callId, run, session, ...(status === "ok" && result) };
  }
  return { ...tenant, publish };
}

export const runQuery = (client, id, params?, name = "order") =>
  client.send("POST", `/artifacts/${id}/queries/${name}`, { params });

/** As a link's host page asks, with no credential. */
export const queryByLink = (url, params?, name = "order") =>
  api(() => new URL(url).origin, undefined).send("POST", `${new URL(url).pathname}/queries/${name}`, { params });

export const mint = (client, id, body = {}) => client.post(`/artifacts/${id}/links`, body);
