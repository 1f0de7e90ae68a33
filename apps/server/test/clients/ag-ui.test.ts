import { HttpAgent } from "@ag-ui/client";
import { sequence, until } from "@arreio/testkit";
import { expect, test, vi } from "vitest";
import { byManager, halfway, shop } from "../support/clients.ts";
import { runInNode, snippet } from "../support/snippets.ts";
import { startWire } from "../support/wire.ts";
import { call, calls, callThenTell, useWorld, withTool } from "../support/world.ts";

const world = useWorld();
const PATH = "/v1/agents/support/ag-ui";

function agentOf({ headers }, { url } = world) {
  const agent = new HttpAgent({ url: url + PATH, headers, threadId: "thread-1" });
  const events = [];
  agent.subscribe({ onEvent: ({ event }) => void events.push(event) });
  return Object.assign(agent, {
    events,
    say(content) {
      agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
      return agent.runAgent();
    },
    answer: (entry) =>
      agent.runAgent({ resume: agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, ...entry })) }),
    shown: () => agent.messages.map(({ role, content, toolCalls }) => [role, toolCalls?.[0].function.name ?? content]),
  });
}

const APPROVED = { status: "resolved", payload: { approved: true } };

test("the manual's snippet goes through an approval", async () => {
  const tenant = await shop(world);
  const printed = await runInNode(await snippet("clients.md", "AG-UI"), { url: world.url, token: tenant.token });
  expect([printed, tenant.posts()]).toEqual(["Approving: Refund order 7\nRefunded.\n", ["/orders/7/refund"]]);
  expect(await tenant.sessions()).toMatchObject([{ externalId: "order-7" }]);
});

test("a turn has its reasoning, its call and its text, and a new client is given the thread", async () => {
  const script = sequence({ reasoning: "Look it up.", ...call("get_order") }, { text: ["It is ", "sent."] });
  const tenant = await shop(world, withTool("get_order", { show: true }), script);
  const agent = agentOf(tenant);
  await agent.say("Where is order 7?");
  expect(agent.shown()).toEqual([
    ["user", "Where is order 7?"],
    ["reasoning", "Look it up."],
    ["assistant", "get_order"],
    ["tool", '"Shipped."'],
    ["assistant", "It is sent."],
  ]);

  const later = agentOf(tenant);
  await later.runAgent();
  await later.runAgent();
  expect(later.shown()).toEqual([
    ["user", "Where is order 7?"],
    ["assistant", "It is sent."],
  ]);
  expect(tenant.model.requests).toHaveLength(2);
});

test.each([
  [APPROVED, "ok"],
  [{ status: "resolved", payload: { approved: false } }, "denied"],
  [{ status: "cancelled" }, "denied"],
])("the answer %j to an interrupt decides its call", async (entry, status) => {
  const tenant = await shop(world);
  const agent = agentOf(tenant);
  await agent.say("Refund order 7.");
  const { id: toolCallId } = agent.messages.at(-1).toolCalls[0];
  expect(agent.pendingInterrupts).toMatchObject([
    { reason: "tool_call", toolCallId, metadata: { input: { id: "7" } } },
  ]);

  await agent.answer(entry);
  expect(agent.shown().map(([role]) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
  expect(await tenant.calls(agent.events[1].value.runId)).toEqual([["refund", status]]);
});

test("two approvals of one step are both asked, and each call is made once", async () => {
  const tenant = await shop(world, undefined, callThenTell(calls(["refund", "7"], ["refund", "8"])));
  const agent = agentOf(tenant);
  await agent.say("Both.");
  for (let round = 0; round < 2 && agent.pendingInterrupts.length > 0; round++) await agent.answer(APPROVED);
  expect([agent.pendingInterrupts, tenant.posts()]).toEqual([[], ["/orders/7/refund", "/orders/8/refund"]]);
});

test("the user can only ask after a manager's approval, and not give it", async () => {
  const tenant = await shop(world, byManager, callThenTell({ text: "One moment.", ...call("refund") }));
  const agent = agentOf(tenant);
  await agent.say("Refund order 7.");
  const [{ id, reason }] = agent.pendingInterrupts;
  const claimed = { threadId: "thread-1", runId: "r", messages: [], resume: [{ interruptId: id, ...APPROVED }] };
  expect([reason, (await tenant.ana.send("POST", PATH, claimed)).status]).toEqual(["waiting", 403]);
  await agent.answer({ status: "resolved" });
  expect([agent.pendingInterrupts.length, tenant.posts()]).toEqual([1, []]);

  await tenant.decide(id);
  await agent.answer({ status: "resolved" });
  expect(agent.shown().at(-1)).toEqual(["assistant", "Refunded."]);
});

test("an interrupt that the client made up runs nothing", async () => {
  const tenant = await shop(world);
  await agentOf(tenant).say("Refund order 7.");
  const claimed = { threadId: "thread-1", runId: "r", messages: [], resume: [{ interruptId: "x", ...APPROVED }] };
  expect([(await tenant.ana.send("POST", PATH, claimed)).status, tenant.posts()]).toEqual([404, []]);
});

test("after a cut, running again gives the rest and repeats nothing", async () => {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  const { script, release } = halfway();
  const tenant = await shop(world, undefined, script);
  const wire = await startWire(world);
  const agent = agentOf(tenant, wire);
  const first = agent.say("Where is order 7?").catch(() => "cut");
  await until(() => agent.messages.at(-1).content === "First half, ");
  wire.cut();
  expect(await first).toBe("cut");
  logged.mockRestore();

  release();
  await agent.runAgent();
  expect(agent.shown().map(([role]) => role)).toEqual(["user", "assistant", "tool", "assistant"]);
  expect([agent.messages.at(-1).content, tenant.model.requests.length]).toEqual(["First half, second half.", 2]);
});

test("a client's tool is left pending, and its message is the result", async () => {
  const agent = agentOf(await shop(world));
  await agent.say("Cart?");
  const [toolCallId] = agent.events.at(-1).outcome.pendingToolCallIds;
  agent.addMessage({ id: "result", role: "tool", toolCallId, content: '{"items": 2}' });
  await agent.runAgent();
  expect(agent.shown()).toEqual([
    ["user", "Cart?"],
    ["assistant", "read_cart"],
    ["tool", '{"items": 2}'],
    ["assistant", expect.stringContaining('{"items":2}')],
  ]);
});

test("a run that fails ends in an error that the user can read", async () => {
  const agent = agentOf(await shop(world, undefined, sequence({ error: { status: 401 } })));
  await agent.say("Hello.");
  expect(agent.events.at(-1)).toMatchObject({ type: "RUN_ERROR", code: expect.any(String) });
});

test("a tier that does not exist is refused", async () => {
  const { ana } = await shop(world);
  const messages = [{ id: "1", role: "user", content: "Hello." }];
  const run = (forwardedProps) => ana.send("POST", PATH, { threadId: "t", runId: "r", messages, forwardedProps });
  expect(await run({ tier: "huge" })).toMatchObject({
    status: 422,
    text: expect.stringContaining("forwardedProps.tier"),
  });
  for (const other of [null, "text", { theme: "dark" }]) expect((await run(other)).status).toBe(200);
});
