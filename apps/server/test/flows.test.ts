import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { flowTenant, ID, messagesOf, runsOf, step, withFlow } from "./support/flows.ts";
import { all, ask, configProblems, eventsOf, withAgent } from "./support/scenes.ts";
import { call, calls, callThenTell, deferred, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const scene = (steps, ...changes) => flowTenant(world, steps, ...changes);
const inner = (steps) => (config) => withTool("inner", { ...config.tools.book, steps })(config);

test("a flow maps arguments, branches on a result, and gives the model what it kept", async () => {
  const tenant = await scene([
    step("get_order", { as: "order" }),
    {
      if: "steps.order.free",
      do: [{ call: "hold", input: { id: { expr: "steps.order.slot" } } }],
      else: [step("release")],
    },
    { if: "!steps.order.free", do: [step("release")] },
    step("refund"),
  ]);
  tenant.erp.handler = () => ({ body: { free: true, slot: "9" } });
  const run = await ask(tenant);
  expect(JSON.parse(run.output)).toEqual({ outcome: "done", steps: { order: { free: true, slot: "9" } } });
  expect(tenant.posts()).toEqual(["/hold/9", "/orders/7/refund"]);
  expect(tenant.model.requests.map(({ tools }) => tools)).toEqual([["book"], ["book"]]);

  const [, flow] = (await tenant.admin.get(`/sessions/${run.sessionId}/runs`)).data;
  expect(flow).toMatchObject({ kind: "flow", parentId: run.id, stopReason: "completed" });
  expect((await eventsOf(tenant, flow.id, "flow.stepped")).map(({ path }) => path)).toEqual(["0", "1.do.0", "3", "4"]);
  expect(await messagesOf(tenant, run)).toEqual(["Go.", run.output]);
  expect(
    JSON.stringify([await tenant.ana.get(`/runs/${flow.id}`), await tenant.ana.get(`/runs/${flow.id}/events`)]),
  ).not.toContain("slot");
});

test("a stream stays open while the flow works", async () => {
  const tenant = await scene([step("hold"), { reply: "Held." }, step("refund")]);
  const types = (await (await (await tenant.session()).stream("Go.")).done).map(({ type }) => type);
  expect(types).toContain("message.added");
  expect(types).not.toContain("run.waiting");
  expect(types.at(-1)).toBe("run.ended");
});

test("a flow's last reply is the answer, with no model after it", async () => {
  const tenant = await scene([{ reply: "One moment." }, step("hold"), { reply: { expr: '"Booked " + input.id' } }]);
  const session = await tenant.session();
  const run = await session.say("Go.");
  expect(run).toMatchObject({ stopReason: "completed", output: "Booked 7" });
  expect(await messagesOf(tenant, run)).toEqual(["Go.", "One moment.", "Booked 7"]);
  expect(tenant.model.requests).toHaveLength(1);
  await session.say("Again.");
  expect(JSON.stringify(tenant.model.requests[1].messages)).toMatch(/Booked 7.*One moment.*Again/);
});

test("output rules hold for a flow's replies", async () => {
  const rules = (action) => withAgent({ guardrails: { output: [{ words: ["7"], action }] } });
  const steps = [step("hold"), { reply: { expr: '"Order " + input.id' } }];
  expect((await ask(await scene(steps, rules("redact")))).output).toMatch(/^Order [^7]+$/);
  const blocking = await scene(steps, rules("block"));
  expect(await messagesOf(blocking, await ask(blocking))).not.toContain("Order 7");
  expect(blocking.posts()).toEqual(["/hold/7", "/release/7"]);
});

describe("every call passes the gate", () => {
  test.each([
    ["a role", (config) => (config.roles.customer.tools = ["book", "hold", "release"])],
    ["a condition", withTool("refund", { allow: "false" })],
    ["a schema", withTool("refund", { input: { type: "object", properties: { id: { type: "integer" } } } })],
  ])("%s stops it, and what it did is undone", async (_what, change) => {
    const tenant = await scene([step("hold"), step("refund")], change);
    const run = await ask(tenant);
    expect(run.output).toMatch(/^Error: The flow stopped \(failed\)\. refund did not succeed.*Undone: hold\.$/);
    expect(tenant.posts()).toEqual(["/hold/7", "/release/7"]);
    expect(await runsOf(tenant, run)).toEqual(["agent completed", "flow failed", "undo completed"]);
    expect(await messagesOf(tenant, run)).toHaveLength(2);
  });

  test("text from outside ends a waiver inside a flow too", async () => {
    const tenant = await scene([step("get_order"), step("refund")], withTool("get_order", { untrusted: true }));
    await ask(tenant);
    expect(await tenant.pending()).toMatchObject([{ tool: "refund", afterUntrusted: true }]);
  });
});

describe("an approval", () => {
  const steps = [
    step("hold"),
    step("charge", {
      rejected: [{ reply: "Sorry." }, { fail: "The manager said no." }],
      expired: [step("release"), { reply: "Too late." }],
    }),
    step("refund"),
  ];

  test("is shown on the user's own run, which goes on after a restart and a change of the flow", async () => {
    const tenant = await scene(steps);
    const run = await ask(tenant);
    const [approval] = await tenant.pending();
    expect(run).toMatchObject({
      status: "waiting",
      waitingFor: [{ kind: "run" }, { kind: "approval", id: approval.id }],
    });
    await tenant.apply(withTool("book", { steps: [{ reply: "Changed." }] }));
    await world.restart();
    await tenant.decide(approval.id);
    expect((await tenant.reaches(run.id)).output).toContain('"outcome":"done"');
    expect(tenant.posts()).toEqual(["/hold/7", "/charge/7", "/orders/7/refund"]);
  });

  test("that is rejected takes its branch, in place of the rest", async () => {
    const tenant = await scene(steps);
    const run = await ask(tenant);
    await tenant.decide((await tenant.pending())[0].id, { approved: false });
    expect((await tenant.reaches(run.id)).output).toMatch(/The manager said no\. Undone: hold/);
    expect((await messagesOf(tenant, run))[1]).toBe("Sorry.");
    expect(tenant.posts()).toEqual(["/hold/7", "/release/7"]);
  });

  test("that expires takes its own", async () => {
    const tenant = await scene(steps, withTool("charge", { approval: { by: ["manager"], timeout: "300ms" } }));
    expect((await tenant.reaches((await ask(tenant)).id)).output).toBe("Too late.");
    expect(tenant.posts()).toEqual(["/hold/7", "/release/7"]);
  });

  test("is withdrawn when the user's run is cancelled, and the flow ends first", async () => {
    const tenant = await scene(steps);
    const run = await ask(tenant);
    expect(await tenant.ana.post(`/runs/${run.id}/cancel`)).toMatchObject({ stopReason: "cancelled" });
    expect(await runsOf(tenant, run)).toEqual(["agent cancelled", "flow cancelled"]);
    expect(await tenant.pending()).toEqual([]);
    // What the flow did is now its parent's to undo.
    expect((await tenant.ana.post(`/runs/${run.id}/undo`, {})).output).toBe("Undone: hold.");
  });
});

test.each([
  [true, ["/hold/7", "/orders/7/refund", "/hold/8"]],
  [false, ["/hold/7", "/orders/7/refund", "/release/7"]],
])("a flow waits for a person to say whether a lost call happened: %s", async (happened, posts) => {
  const tenant = await scene([
    step("hold"),
    step("refund", { as: "refund" }),
    { call: "hold", input: { id: { expr: "steps.refund" } } },
  ]);
  tenant.erp.handler = ({ path }) => ({ status: path.endsWith("refund") ? 502 : 200 });
  const run = await ask(tenant);
  expect([run.status, tenant.posts()]).toEqual(["waiting", posts.slice(0, 2)]);
  await tenant.decide((await tenant.pending())[0].id, { happened, ...(happened && { result: "8" }) });
  await tenant.reaches(run.id);
  expect(tenant.posts()).toEqual(posts);
});

test.each([
  ["alone", [step("hold"), step("refund")]],
  ["inside another", [step("hold"), step("inner")]],
])("a flow whose time runs out in a call undoes nothing around it, %s", async (_where, steps) => {
  const tenant = await scene(steps, inner([step("refund")]), withAgent({ limits: { time: "3s" } }));
  tenant.erp.handler = ({ path }) => (path.endsWith("refund") ? never() : {});
  await tenant.apply(withTool("refund", { timeout: "4s" }));
  const run = await tenant.reaches((await ask(tenant)).id);
  expect(await tenant.pending()).toMatchObject([{ kind: "outcome", tool: "refund" }]);
  expect(await runsOf(tenant, run)).not.toContainEqual(expect.stringMatching(/^undo/));
  expect(tenant.posts()).toEqual(["/hold/7", "/orders/7/refund"]);
});

describe("an undo", () => {
  const listed = async (tenant, run) => (await tenant.ana.get(`/sessions/${run.sessionId}/runs`)).data;

  test("of a child must wait for the runs that build on it", async () => {
    const tenant = await scene([step("inner"), step("charge")], inner([step("hold")]));
    const run = await ask(tenant);
    const undo = async () => tenant.ana.send("POST", `/runs/${(await listed(tenant, run))[2].id}/undo`, {});
    expect(await undo()).toMatchObject({ status: 409, body: { code: "run_not_ended" } });
    await tenant.ana.post(`/runs/${run.id}/cancel`);
    expect((await undo()).body.output).toBe("Undone: hold.");
  });

  test("that is a flow is no more the user's to cancel than any other", async () => {
    const undo = withTool("hold", { undo: { tool: "inner", input: ID } });
    const tenant = await scene([step("hold"), { fail: "No." }], inner([step("charge")]), undo);
    const run = await ask(tenant);
    expect((await tenant.ana.send("POST", `/runs/${(await listed(tenant, run))[3].id}/cancel`)).status).toBe(403);
    await tenant.decide((await tenant.pending())[0].id);
    expect((await tenant.reaches(run.id)).output).toContain("Undone: hold.");
  });

  test("that outlasts its turn leaves the session to its policy", async () => {
    const tenant = await scene(
      [step("hold"), { fail: "No." }],
      withTool("release", { approval: { by: ["manager"] } }),
      withAgent({ policy: { close: { idle: "200ms" } } }),
    );
    const run = await ask(tenant);
    await tenant.ana.post(`/runs/${run.id}/cancel`);
    await tenant.decide((await tenant.pending())[0].id);
    await until(async () => (await tenant.ana.get(`/sessions/${run.sessionId}`)).closed);
    expect(tenant.posts()).toEqual(["/hold/7", "/release/7"]);
  });
});

test("a decider who is erased leaves no reason behind in a flow's failure", async () => {
  const tenant = await scene([step("hold"), step("charge")]);
  const maria = await tenant.manager();
  const session = await tenant.session();
  const run = await session.say("Go.");
  tenant.model.script = () => ({ text: "No." });
  await maria.post(`/approvals/${run.waitingFor[1].id}/decision`, { approved: false, reason: "I know her husband." });
  await tenant.reaches(run.id);
  await tenant.admin.delete("/users/maria");
  await until(async () => !/husband|maria/.test(JSON.stringify(await tenant.sql("select body from events"))));
  await session.say("Why?");
  expect(JSON.stringify(tenant.model.requests.at(-1).messages)).toContain("Their reason: [erased] Undone: hold.");
});

describe("waiting", () => {
  const paid = (timeout) => [
    { wait: { signal: "paid", key: { expr: "input.id" }, timeout }, as: "payment", expired: [{ reply: "Unpaid." }] },
    { reply: { expr: "steps.payment.by" } },
  ];

  test("for a signal, while the user chats on", async () => {
    const tenant = await scene(paid("1h"));
    const session = await tenant.session();
    const run = await session.say("Go.");
    tenant.model.script = () => ({ text: "Still here." });
    expect((await session.say("Hello?")).output).toBe("Still here.");
    await tenant.admin.post("/signals", { name: "paid", key: "7", data: { by: "card" } });
    expect((await tenant.reaches(run.id)).output).toBe("card");
  });

  test("for a signal that never comes", async () => {
    const tenant = await scene(paid("200ms"));
    expect((await tenant.reaches((await ask(tenant)).id)).output).toBe("Unpaid.");
  });

  test("for a time", async () => {
    const until = { expr: 'string(timestamp(now) + duration("1s"))' };
    const tenant = await scene([
      { wait: { for: "200ms" } },
      { wait: { until } },
      { wait: { until: "2020-01-01T00:00Z" } },
      { reply: "Now." },
    ]);
    const run = await tenant.reaches((await ask(tenant)).id);
    expect(run.output).toBe("Now.");
    expect(Date.parse(run.endedAt) - Date.parse(run.createdAt)).toBeGreaterThanOrEqual(1_200);
  });

  test("for the user, whose answer comes back with the run that they started", async () => {
    const tenant = await scene([
      { call: "ask_user", input: { question: "When?" }, as: "when" },
      { reply: { expr: '"At " + steps.when' } },
    ]);
    const session = await tenant.session();
    const run = await session.say("Go.");
    expect(run).toMatchObject({ status: "waiting", output: "When?" });
    expect(await session.say("noon")).toMatchObject({ id: run.id, output: "At noon" });
    expect(await messagesOf(tenant, run)).toEqual(["Go.", "When?", "noon", "At noon"]);
  });
});

test.each([
  [{ if: "input.missing", do: [] }, /The step at steps\.1 could not be worked out \(.+\)\./],
  [{ if: "input.id", do: [] }, /neither true nor false/],
  [{ wait: { until: "tomorrow" } }, /until must be a time/],
])("a step that cannot be worked out fails the flow: %j", async (bad, why) => {
  const tenant = await scene([step("hold"), bad]);
  expect((await ask(tenant)).output).toMatch(why);
  expect(tenant.posts()).toEqual(["/hold/7", "/release/7"]);
});

test("a flow that calls itself stops at the depth limit", async () => {
  const tenant = await scene([step("hold"), step("book")]);
  expect((await ask(tenant)).output).toContain("can nest only 3 deep");
  expect(tenant.posts()).toEqual([...Array(3).fill("/hold/7"), ...Array(3).fill("/release/7")]);
});

test("a message that comes during a flow is answered after it", async () => {
  const tenant = await scene([step("hold"), { reply: "Booked." }]);
  const held = deferred();
  tenant.erp.handler = () => held.promise;
  const session = await tenant.session();
  const first = await session.say("Go.", { background: true });
  await until(() => tenant.posts().length === 1);
  tenant.model.script = () => ({ text: "Yes." });
  const second = await session.say("Done?", { background: true, whenBusy: "steer" });
  held.resolve({});
  const [one, two] = [await tenant.reaches(first.id), await tenant.reaches(second.id)];
  expect([one.output, two.output]).toEqual(["Booked.", "Yes."]);
  expect(JSON.stringify(tenant.model.requests.at(-1).messages)).not.toContain("Pending");
});

test("a flow can close its session, or escalate it", async () => {
  const closing = await scene([{ reply: "Goodbye." }, { close: "not_interested" }]);
  const run = await ask(closing);
  expect(run).toMatchObject({ stopReason: "completed", output: "Goodbye." });
  expect(await closing.ana.get(`/sessions/${run.sessionId}`)).toMatchObject({
    status: "closed",
    closed: { reason: "not_interested", from: "flow" },
  });

  const escalating = await scene([{ reply: "A broker will call." }, { escalate: "Wants a discount." }]);
  expect(await ask(escalating)).toMatchObject({ stopReason: "escalated", output: "A broker will call." });
});

describe("intents", () => {
  const byIntents = (script) =>
    world.tenant(
      script,
      all(withFlow([step("hold", { as: "held" })]), withAgent({ tools: [], intents: ["book", "get_order"] })),
    );

  test("the model picks one and fills its slots, and then can only word the reply", async () => {
    const tenant = await byIntents(sequence(call("book"), { text: "Reservado." }));
    expect(await ask(tenant)).toMatchObject({ stopReason: "completed", output: "Reservado." });
    expect(tenant.posts()).toEqual(["/hold/7"]);
    expect(tenant.model.requests.map(({ toolChoice }) => toolChoice)).toEqual(["auto", "none"]);
  });

  test("a reply that fails the agent's checks is worded again", async () => {
    const tenant = await byIntents(sequence(call("book"), { text: "Reservado." }, { text: '{"booked":true}' }));
    await tenant.apply(withAgent({ answer: { schema: { type: "object" } } }));
    expect(await ask(tenant)).toMatchObject({ stopReason: "completed", data: { booked: true } });
  });

  test("a model that goes on calling gets nothing more done", async () => {
    const tenant = await byIntents(sequence(call("book"), call("book", { id: "8" })));
    await ask(tenant);
    expect(tenant.posts()).toEqual(["/hold/7"]);
  });

  test.each([
    ["none", { text: "Which do you mean?" }, /Which do you mean/],
    ["two", calls(["book", "7"], ["get_order", "7"]), /several intents/],
    ["a bad slot", call("book", { id: 7 }), /Invalid arguments/],
  ])("with %s, nothing runs and the user is asked", async (_what, first, said) => {
    const tenant = await byIntents(callThenTell(first));
    expect(await ask(tenant)).toMatchObject({ stopReason: "completed", output: expect.stringMatching(said) });
    expect(tenant.posts()).toEqual([]);
  });
});

test.each([
  [[{ call: "nothing" }], 'steps.0.call: names the tool "nothing", which is not defined'],
  [[{ call: "hold" }], 'steps.0.input: lacks "id", which hold requires'],
  [[{ call: "hold", input: ID, reply: "Hi." }], "steps.0: must have exactly one of"],
  [[{ reply: "Hi.", as: "x" }], "steps.0.as: does not go with reply"],
  [[{ if: "true", do: [{ repply: "Hi." }] }], "steps.0.do.0.repply: "],
  [[{ reply: { expr: "steps.order.id" } }], "steps.0: reads steps.order, but no step before it"],
  [[{ close: "done" }, { reply: "Hi." }], "steps.1: is never reached"],
  [[{ handoff: "nobody" }], 'steps.0.handoff: names the agent "nobody"'],
  [[{ wait: { for: "1y" } }], "steps.0.wait"],
  [Array(101).fill({ reply: "Hi." }), "steps: can be at most 100"],
])("a config's fault is named: %#", async (steps, problem) => {
  const tenant = await world.tenant();
  expect(await configProblems(tenant, withFlow(steps))).toContainEqual(
    expect.stringContaining(`tools.book.${problem}`),
  );
});
