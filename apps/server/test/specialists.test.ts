import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { messagesOf, runsOf, withFlow } from "./support/flows.ts";
import { all, ask, withAgent } from "./support/scenes.ts";
import { call, callThenTell, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const TASK = call("ask_billing", { task: "Refund order 7." });
const HAND_OFF = call("to_billing", {});

/** Each agent plays its own script. `support` has no tools but the ways to `billing`. */
function scene(support, billing, ...changes) {
  const withBilling = (config) => {
    config.tools.ask_billing = { type: "delegate", description: "Asks billing.", agent: "billing" };
    config.tools.to_billing = { type: "handoff", description: "Hands off.", agent: "billing" };
    config.tools.to_support = { type: "handoff", description: "Hands back.", agent: "support" };
    config.agents.support.tools = ["ask_billing", "to_billing"];
    config.agents.billing = {
      instructions: "Billing.",
      tools: ["refund", "ask_billing", "to_support", "escalate", "ask_user"],
    };
    config.roles.customer.agents.push("billing");
  };
  const script = (request) => (request.system.startsWith("Billing") ? billing : support)(request);
  return world.tenant(script, all(withBilling, ...changes));
}
const delegating = (billing, ...changes) => scene(callThenTell(TASK), billing, ...changes);
const refunds = callThenTell(call("refund"));
const says = (text) => () => ({ text });
const childOf = async (tenant, run) => (await tenant.admin.get(`/sessions/${run.sessionId}/runs`)).data[1];

describe("a sub-agent", () => {
  test("sees only its task, and its parent sees only its answer and pays for it", async () => {
    const tenant = await delegating((request) =>
      request.messages.length > 1 ? { text: "Refunded." } : call("refund"),
    );
    const run = await ask(tenant, "My secret.");
    expect(run).toMatchObject({ stopReason: "completed", output: "Refunded." });
    const [, first, , last] = tenant.model.requests;
    expect(first.messages).toMatchObject([{ role: "user", text: "Refund order 7." }]);
    expect(last.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
    expect(await messagesOf(tenant, run)).toEqual(["My secret.", "Refunded."]);

    const child = await childOf(tenant, run);
    const steps = [...(await tenant.events(run.id)), ...(await tenant.events(child.id))].filter(
      ({ type }) => type === "step.finished",
    );
    expect(child).toMatchObject({ kind: "agent", parentId: run.id });
    expect(run.usage.inputTokens).toBe(steps.reduce((sum, { usage }) => sum + usage.inputTokens, 0));
    const [{ usd }] = await tenant.sql("select usd from spending where account = 'user:ana'");
    expect(usd).toBeCloseTo(run.costUsd, 12);
  });

  test("has no more rights than its user", async () => {
    const tenant = await delegating(refunds, (config) => (config.roles.customer.tools = ["ask_billing"]));
    expect((await ask(tenant)).output).toContain("no tool named");
    await tenant.apply((config) => (config.roles.customer.agents = ["support"]));
    expect((await ask(tenant)).output).toContain('no tool named "ask_billing"');
    expect(tenant.posts()).toEqual([]);
  });

  test("stops at what is left of its parent's budget", async () => {
    let id = 0;
    const spender = () => ({ ...call("refund", { id: `${id++}` }), usage: { input: 400_000, output: 0 } });
    const tenant = await delegating(spender, withAgent({ limits: { costUsd: 1 } }));
    const run = await ask(tenant);
    expect(await runsOf(tenant, run)).toEqual(["agent budget_exceeded", "agent budget_exceeded"]);
    expect(tenant.posts()).toHaveLength(2);
  });

  test("stops at what is left of its parent's time", async () => {
    const tenant = await delegating(never, withAgent({ limits: { time: "2s" } }));
    expect(await runsOf(tenant, await ask(tenant))).toEqual(["agent timeout", "agent timeout"]);
  });

  test("cannot nest past the limit", async () => {
    const tenant = await delegating(callThenTell(TASK));
    const run = await ask(tenant);
    expect(run.output).toContain("can nest only 3 deep");
    expect(await runsOf(tenant, run)).toEqual(Array(4).fill("agent completed"));
  });

  test.each(["cancel", "interrupt"])("is stopped with its parent by a %s, at any depth", async (how) => {
    const tenant = await delegating(() => (tenant.model.requests.length < 3 ? TASK : never()));
    const session = await tenant.session();
    const run = await session.say("Go.", { background: true });
    await until(() => tenant.model.requests.length === 3);
    tenant.model.script = says("Hello.");
    if (how === "cancel") await tenant.ana.post(`/runs/${run.id}/cancel`);
    expect((await session.say("Hi.", { whenBusy: how === "cancel" ? "reject" : "interrupt" })).output).toBe("Hello.");
    expect(await runsOf(tenant, run)).toEqual([...Array(3).fill("agent cancelled"), "agent completed"]);
  });

  test("waits for an approval through a restart", async () => {
    const tenant = await delegating(refunds, withTool("refund", { approval: { by: ["manager"] } }));
    const run = await ask(tenant);
    await world.restart();
    await tenant.decide(run.waitingFor.at(-1).id);
    expect((await tenant.reaches(run.id)).stopReason).toBe("completed");
    expect(tenant.posts()).toEqual(["/orders/7/refund"]);
  });

  test("that is cancelled alone leaves its parent to go on", async () => {
    const tenant = await delegating(refunds, withTool("refund", { approval: { by: ["manager"] } }));
    const run = await ask(tenant);
    await tenant.admin.post(`/runs/${(await childOf(tenant, run)).id}/cancel`);
    expect(await tenant.reaches(run.id)).toMatchObject({
      stopReason: "completed",
      output: expect.stringMatching(/^Cancelled/),
    });
  });

  test("is held to its parent's output rules", async () => {
    const tenant = await delegating(
      says("The margin is high."),
      withAgent({ guardrails: { output: [{ words: ["margin"], action: "redact" }] } }),
    );
    const run = await ask(tenant);
    expect(JSON.stringify(await tenant.ana.get(`/sessions/${run.sessionId}/events`))).not.toContain("margin is");
  });

  test("that escalates does so for its parent", async () => {
    const tenant = await delegating(() => call("escalate", { reason: "Fraud." }));
    expect((await ask(tenant)).stopReason).toBe("escalated");
  });
});

describe("a hand-off", () => {
  test("has the specialist answer the same turn, with its own tools, and the later ones", async () => {
    const billing = ({ messages }) =>
      messages.at(-1).name === "to_billing" ? call("refund") : { text: "Billing here." };
    const tenant = await scene(() => HAND_OFF, billing);
    const session = await tenant.session();
    const run = await session.say("Refund me.");
    expect(run.output).toBe("Billing here.");
    expect(tenant.posts()).toEqual(["/orders/7/refund"]);
    expect(tenant.model.requests[1].messages[0].text).toBe("Refund me.");
    expect(await tenant.ana.get(`/sessions/${session.id}`)).toMatchObject({ agent: "support", activeAgent: "billing" });

    await world.restart();
    expect((await session.say("Thanks.")).output).toBe("Billing here.");
    expect(tenant.model.requests).toHaveLength(4);
  });

  test("back and forth ends at the run's own step limit", async () => {
    let turn = 0;
    const to = (name) => () => call(name, { reason: `${turn++}` });
    const tenant = await scene(to("to_billing"), to("to_support"), withAgent({ limits: { steps: 4 } }));
    expect((await ask(tenant)).stopReason).toBe("max_steps");
    expect(tenant.model.requests).toHaveLength(4);
  });

  test("to an agent that is later removed leaves the session with its first", async () => {
    const tenant = await scene(() => HAND_OFF, says("Billing here."));
    const session = await tenant.session();
    await session.say("Go.");
    await tenant.apply((config) => (config.roles.customer.agents = ["support"]));
    tenant.model.script = ({ system }) => ({ text: system });
    expect((await session.say("Hello?")).output).toBe("Help with orders.");
  });

  test("can be a flow's last step", async () => {
    const tenant = await scene(
      () => call("book"),
      says("Billing here."),
      withFlow([{ reply: "Transferring." }, { handoff: "billing" }]),
    );
    expect(await messagesOf(tenant, await ask(tenant))).toEqual(["Go.", "Transferring.", "Billing here."]);
  });
});
