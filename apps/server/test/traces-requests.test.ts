import { createHttp } from "@arreio/egress";
import { createModels } from "@arreio/models";
import { describe, expect, test } from "vitest";
import { upload } from "./support/files.ts";
import { serve, startMcp, withMcp } from "./support/mcp.ts";
import { all } from "./support/scenes.ts";
import { call, PROVIDER_TYPES, useWorld } from "./support/world.ts";

const world = useWorld();

/** Keeps the bytes of each request on their way to the model server. */
async function tap(target) {
  const bodies = [];
  const { origin } = await serve(async (request, response, body) => {
    bodies.push(body);
    const { host, connection, "content-length": _, ...headers } = request.headers;
    const answer = await fetch(target() + request.url, { method: "POST", headers, body });
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(await answer.text());
  });
  return { origin, bodies };
}

const CALLS = {
  Look: call("get_order"),
  Refund: call("refund"),
  Find: call("crm__find"),
  Delegate: call("ask_billing", { task: "Look at it." }),
  Pass: call("to_billing", {}),
};

describe.each(PROVIDER_TYPES)("on %s", (type) => {
  test("each rebuilt request, sent again, is byte for byte the one that the provider got", async () => {
    let failures = 0;
    const script = ({ system, messages }) => {
      if (system.includes("running summary")) return { text: "They talked." };
      const { text } = messages.findLast(({ text }) => !text.includes("Saved memory"));
      if (text.startsWith("Fail") && failures++ === 0) return { error: { status: 503 } };
      return { reasoning: "Hm.", ...(CALLS[text.split(" ")[0]] ?? { text: "Está bem 🐎" }) };
    };
    const { origin, bodies } = await tap(() => tenant.model.url);
    const endpoint = { type, apiKey: "test-key", baseUrl: type === "anthropic" ? origin : `${origin}/v1` };
    const mcp = await startMcp();
    const tenant = await world.tenant(
      script,
      all(withMcp({ url: mcp.url }), (config) => {
        config.providers.main = endpoint;
        config.models.medium.contextWindow = 4_000;
        config.settings = { timezone: "America/Sao_Paulo" };
        config.tools.refund.approval = { by: ["manager"] };
        config.tools.ask_billing = { type: "delegate", description: "Asks.", agent: "billing" };
        config.tools.to_billing = { type: "handoff", description: "Hands off.", agent: "billing" };
        config.agents.support.tools.push("ask_billing", "to_billing", "recall");
        config.agents.billing = { instructions: "Billing.", tools: ["get_order"] };
        config.roles.customer.agents.push("billing");
      }),
    );
    tenant.erp.handler = () => ({ body: { z: "abc ".repeat(200), 10: "\u0000", a: 1e21 } });
    await tenant.ana.post("/memories", { scope: "user", text: "Rides a mare." });

    const session = await tenant.session();
    for (const input of ["Look", "Fail once", "Find", "Delegate"]) await tenant.reaches((await session.say(input)).id);
    const asking = await session.say("Refund");
    await tenant.apply((config) => (config.agents.support.instructions = "Be brief."));
    await tenant.decide(asking.waitingFor[0].id);
    await tenant.reaches(asking.id);
    await session.say("See", { attachments: [await upload(tenant.ana, "nota.txt", "Nota 42.")] });
    for (let turn = 0; turn < 4; turn++) await session.say(`Look ${"abc ".repeat(900)}`);
    await session.say("Pass");
    // Nothing may rest on what a process remembers.
    await world.restart();

    const sent = bodies.splice(0).filter((body) => !body.includes("running summary"));
    const http = createHttp({ allow: ["127.0.0.1"] });
    const models = createModels({ guarded: http, direct: http });
    const events = new Set();
    for (const { id } of (await tenant.admin.get(`/sessions/${session.id}/runs`)).data) {
      for (const { type, event, step, attempt, hash } of (await tenant.admin.get(`/runs/${id}/trace`)).entries) {
        events.add(event);
        if (type !== "step") continue;
        const { request, ...rest } = await tenant.admin.get(`/runs/${id}/steps/${step}/request?attempt=${attempt}`);
        expect(rest).toEqual({ step, attempt, hash, exact: true });
        await models.call({
          endpoint: { ...endpoint, owner: "tenant" },
          request,
          signal: new AbortController().signal,
          onDelta() {},
        });
      }
    }
    expect(bodies.toSorted()).toEqual(sent.toSorted());
    expect(sent.length).toBeGreaterThan(20);
    for (const event of [
      "context.compacted",
      "context.summarized",
      "context.recalled",
      "attachment.read",
      "recovery.attempted",
      "run.handedOff",
    ])
      expect(events).toContain(event);
    expect(await tenant.admin.post("/replay", {})).toMatchObject({ requests: sent.length, mismatches: [] });
  });
});
