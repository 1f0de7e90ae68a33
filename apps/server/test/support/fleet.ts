import { startModelServer, startTarget } from "@arreio/testkit";
import { onTestFinished } from "vitest";
import { api } from "./api.ts";
import { call, callThenTell, httpTool, openSession } from "./world.ts";

let fleets = 0;

/** A base, with one model and one ERP for all its tenants. Each tenant's address is a path of its own there. */
export async function startFleet(world, adjust?) {
  const name = `f${++fleets}`;
  const script = callThenTell(call("refund"));
  const [model, erp] = await Promise.all([startModelServer({ script }), startTarget()]);
  onTestFinished(() => Promise.all([model.close(), erp.close()]));
  const base = {
    providers: { main: { type: "openai-compatible", baseUrl: `${model.url}/v1` } },
    models: { medium: { provider: "main", name: "scripted", price: { input: 1, output: 2 } } },
    tools: { refund: httpTool("irreversible", "POST", "/orders/{id}/refund", { approval: { by: ["manager"] } }) },
    agents: { support: { instructions: "Help with orders.", tools: ["refund"] } },
    roles: { customer: { agents: ["support"], tools: ["*"] }, manager: {} },
    defaultRoles: ["customer"],
  };
  const publish = (change?) => {
    change?.(base);
    return world.operator.put(`/bases/${name}`, base);
  };
  await publish(adjust);

  async function join(suffix, body = {}) {
    const id = `${name}-${suffix}`;
    const wanted = { id, base: name, vars: { erp: `${erp.url}/${id}` }, ...body };
    const admin = api(() => world.url, (await world.operator.post("/tenants", wanted)).adminKey);
    return {
      id,
      admin,
      override: (own) => admin.put("/config", { extends: name, ...own }),
      /** What is wrong with these overrides, as "path: message". */
      async problems(own) {
        const { body } = await admin.send("PUT", "/config", { extends: name, ...own });
        return (body.errors ?? []).map(({ path, message }) => `${path}: ${message}`);
      },
      rebase: (version?) => world.operator.put(`/tenants/${id}/base`, { name, version }),
      ask: async (options = {}) => (await openSession(admin.as("ana"))).say("Refund it.", options),
      approve: (run) => admin.post(`/approvals/${run.waitingFor[0].id}/decision`, { approved: true }),
    };
  }
  return { name, base, model, erp, publish, join };
}
