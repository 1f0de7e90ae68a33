import { sequence, until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { evaluate } from "./support/evals.ts";
import { all, configProblems, withAgent } from "./support/scenes.ts";
import { call, calls, callThenTell, httpTool, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const seen = ({ model }) => JSON.stringify(model.requests.map(({ messages }) => messages));
const customersWritten = ({ erp }) => erp.requests.flatMap(({ body }) => body?.customer ?? []);

/** Reading an order picks its customer, whom a refund is then bound to. */
async function scene(script, ...changes) {
  const picks = withTool("get_order", { select: ["total", "items.sku"], save: { customer: "result.customer.id" } });
  const bound = withTool("refund", { bind: { customer: { expr: "session.vars.customer" } } });
  const tenant = await world.tenant(script, all(picks, bound, ...changes));
  tenant.erp.handler = ({ path }) => {
    if (path === "/settings") return { body: { limit: 50, greeting: "Olá", margin: "private" } };
    const id = path.split("/")[2];
    const order = { total: 9, customer: { id: `c-${id}` }, items: [{ sku: "a", cost: "private" }, "private"] };
    return id === "404" ? { status: 404 } : { body: path.endsWith(id) ? order : { done: true } };
  };
  return tenant;
}

function withSettings(config) {
  const keys = { input: undefined, select: ["greeting"], save: { limit: "result.limit" } };
  config.tools.settings = httpTool("read", "GET", "/settings", keys);
  config.tools.refund.allow = "session.vars.limit >= 50";
  config.roles.customer.tools = ["get_order", "refund"];
  config.agents.support.onStart = [{ tool: "settings" }];
}

test("a saved variable binds a later call, and the model neither sees it nor chooses it", async () => {
  const tenant = await scene(
    sequence(call("get_order"), { text: "Found." }, call("refund", { id: "7", customer: "c-666" }), { text: "Done." }),
  );
  const session = await tenant.session();
  const first = await session.say("Find it.");
  await world.restart();
  await session.say("Refund it.");
  expect(customersWritten(tenant)).toEqual(["c-7"]);
  expect(tenant.model.requests[1].messages.at(-1).text).toBe('{"total":9,"items":[{"sku":"a"},null]}');
  expect(seen(tenant)).not.toMatch(/c-7|private/);
  // A UUID may hold `c-7` too.
  expect(JSON.stringify(await tenant.events(first.id))).not.toMatch(/c-7(?![0-9a-f]{3})|private/);
  const { entries } = await tenant.admin.get(`/runs/${first.id}/trace`);
  expect(entries.find(({ type }) => type === "call")).toMatchObject({
    saved: { customer: "c-7" },
    whole: { customer: { id: "c-7" } },
  });
});

test("with nothing saved, or after a read that failed, the bound call is denied", async () => {
  const tenant = await scene(
    callThenTell(calls(["refund", "1"], ["get_order", "7"], ["get_order", "404"], ["refund", "2"])),
  );
  const run = await (await tenant.session()).say("Go.");
  expect((await tenant.calls(run.id)).map(([, status]) => status)).toEqual(["denied", "ok", "error", "denied"]);
  expect(tenant.posts()).toEqual([]);
});

test("reads in one step wait for what those before them save", async () => {
  const tenant = await scene(
    callThenTell(calls(["get_order", "1"], ["history", "1"], ["get_order", "2"], ["history", "2"])),
    (config) => {
      config.tools.history = httpTool("read", "GET", "/history/{id}", {
        bind: { of: { expr: "session.vars.customer" } },
      });
      config.agents.support.tools.push("history");
    },
  );
  await (await tenant.session()).say("Go.");
  expect(tenant.erp.requests.map(({ query }) => query.of)).toEqual([undefined, "c-1", undefined, "c-2"]);
});

test("a waiting call keeps the variable that it was approved with, though a later turn picks another", async () => {
  const tenant = await scene(
    callThenTell(calls(["get_order", "1"], ["refund", "1"])),
    withTool("refund", { approval: { by: ["manager"] } }),
  );
  const session = await tenant.session();
  const waiting = await session.say("Go.");
  tenant.model.script = callThenTell(calls(["get_order", "2"]));
  await session.say("Another.");
  await tenant.decide(waiting.waitingFor[0].id);
  await tenant.reaches(waiting.id);
  expect(customersWritten(tenant)).toEqual(["c-1"]);
});

test("an undo has each effect's own variables, and the whole of its result", async () => {
  const tenant = await scene(
    callThenTell(calls(["get_order", "1"], ["refund", "1"], ["get_order", "2"], ["refund", "2"])),
    (config) => {
      config.tools.recharge = { ...config.tools.refund, url: "{vars.erp}/orders/{id}/recharge" };
      Object.assign(config.tools.refund, {
        select: [],
        undo: { tool: "recharge", input: { id: { expr: "input.id" }, note: { expr: "string(result.done)" } } },
      });
    },
  );
  const run = await (await tenant.session()).say("Go.");
  await tenant.ana.post(`/runs/${run.id}/undo`, {});
  expect(customersWritten(tenant)).toEqual(["c-1", "c-2", "c-2", "c-1"]);
  expect(tenant.erp.requests.at(-1).body.note).toBe("true");
});

test("what a flow saves holds for its caller, and neither a flow nor code shows the model more than is selected", async () => {
  const code = call("run_code", { code: 'await tools.get_order({ id: "5" })' });
  const tenant = await scene(sequence(call("find", {}), code, call("refund"), { text: "Done." }), (config) => {
    config.tools.find = {
      type: "flow",
      description: "Finds.",
      steps: [{ call: "get_order", input: { id: "3" }, as: "order" }],
    };
    config.agents.support.tools.push("find", "run_code");
  });
  await (await (await tenant.session()).stream("Go.")).done;
  expect(tenant.erp.requests.map(({ path }) => path)).toEqual(["/orders/3", "/orders/5", "/orders/7/refund"]);
  expect(customersWritten(tenant)).toEqual(["c-3"]);
  expect(seen(tenant)).not.toMatch(/c-3|c-5|private/);
});

test("onStart reads once in a session, by code, with a tool that the model is not offered", async () => {
  const tenant = await scene(callThenTell(calls(["get_order", "7"], ["refund", "7"])), withSettings);
  const session = await tenant.session();
  const runs = [await session.say("Go."), await session.say("Again.")];
  expect(await tenant.calls(runs[0].id)).toEqual([
    ["settings", "ok"],
    ["get_order", "ok"],
    ["refund", "ok"],
  ]);
  expect(await tenant.calls(runs[1].id)).toEqual([
    ["get_order", "ok"],
    ["refund", "ok"],
  ]);
  for (const { messages, tools } of tenant.model.requests) {
    expect(messages[0].text).toContain('settings: {"greeting":"Olá"}');
    expect(JSON.stringify(tools)).not.toContain("settings");
  }
  expect(await tenant.admin.post("/replay", { config: tenant.config })).toMatchObject({
    calls: 5,
    mismatches: [],
    changes: [],
  });
  const recorded = await tenant.admin.get(`/runs/${runs[1].id}/case`);
  expect((await evaluate(world, tenant, { name: "Again", cases: [recorded] })).passed).toBe(1);

  tenant.model.script = callThenTell(call("settings", {}));
  expect(await tenant.calls((await session.say("Read them.")).id)).toEqual([["settings", "denied"]]);
});

test("an onStart read that fails is made again with the next message, and fails the run if it is critical", async () => {
  const tenant = await scene(() => ({ text: "Hi." }), withSettings);
  const { handler } = tenant.erp;
  tenant.erp.handler = () => ({ status: 403 });
  const session = await tenant.session();
  expect((await session.say("One.")).stopReason).toBe("completed");
  await tenant.apply(withTool("settings", { critical: true }));
  expect((await session.say("Two.")).stopReason).toBe("failed");
  tenant.erp.handler = handler;
  await session.say("Three.");
  await session.say("Four.");
  expect([tenant.erp.requests.length, tenant.model.requests.length]).toEqual([3, 3]);
  expect(tenant.model.requests.at(-1).messages[0].text).not.toContain("403");
});

test("an agent that is handed a session makes its own reads, even one that works by intents", async () => {
  const tenant = await scene(
    sequence(call("pass", {}), call("get_order"), { text: "Done." }),
    withSettings,
    (config) => {
      config.agents.sales = {
        instructions: "Sell.",
        intents: ["get_order"],
        onStart: [{ tool: "settings" }, { tool: "get_order", input: { id: { expr: "user.id" } } }],
      };
      config.tools.pass = { type: "handoff", description: "To sales.", agent: "sales" };
      config.agents.support = { instructions: "Greet.", tools: ["pass"] };
      config.roles.customer = { agents: ["*"], tools: ["pass", "get_order"] };
    },
  );
  const run = await (await tenant.session()).say("Go.");
  expect([run.output, tenant.erp.requests.map(({ path }) => path)]).toEqual([
    "Done.",
    ["/settings", "/orders/ana", "/orders/7"],
  ]);
});

test("onStart takes only plain reads, with their arguments", async () => {
  const tenant = await scene();
  const problems = (tool) => configProblems(tenant, withAgent({ onStart: [{ tool }] }));
  expect(await problems("nope")).toEqual([
    'agents.support.onStart.0.tool: names the tool "nope", which is not defined',
  ]);
  expect(await problems("get_order")).toEqual(['agents.support.onStart.0.input: lacks "id", which get_order requires']);
  expect((await problems("refund"))[0]).toContain("must be a read");
});

test("a read that is denied or cut short also unsets what it would have saved", async () => {
  const tenant = await scene(
    callThenTell(calls(["get_order", "1"], ["get_order", "2"], ["refund", "2"])),
    withTool("get_order", { allow: 'input.id != "2"' }),
  );
  const session = await tenant.session();
  await session.say("Go.");

  const { handler } = tenant.erp;
  tenant.erp.handler = (request) => (request.path === "/orders/3" ? never() : handler(request));
  tenant.model.script = callThenTell(calls(["get_order", "1"], ["get_order", "3"]));
  const { id } = await session.say("Go.", { background: true });
  await until(() => tenant.erp.requests.some(({ path }) => path === "/orders/3"));
  await tenant.ana.post(`/runs/${id}/cancel`);
  tenant.model.script = callThenTell(call("refund"));
  expect([await tenant.calls((await session.say("Go.")).id), tenant.posts()]).toEqual([[["refund", "denied"]], []]);
});

test("onStart reads again when the part of the context that it names has changed", async () => {
  const onStart = [{ tool: "get_order", input: { id: { expr: "context.account" } } }];
  const tenant = await scene(callThenTell(call("refund")), withAgent({ onStart }));
  const session = await tenant.session();
  for (const context of [
    { account: "1", page: "a" },
    { account: "1", page: "b" },
    { account: "2", page: "b" },
  ])
    await session.say("Go.", { context });
  expect([customersWritten(tenant), tenant.erp.requests.length]).toEqual([["c-1", "c-1", "c-2"], 5]);
});

test("select also holds for the result that a reconcile finds, or that a person gives", async () => {
  const reconcile = { tool: "get_order", input: { id: "7" }, happened: "result.total == 9", after: "1ms" };
  const tenant = await scene(callThenTell(call("refund")), withTool("refund", { bind: {}, reconcile }));
  const { handler } = tenant.erp;
  tenant.erp.handler = (request) => (request.method === "POST" ? "drop" : handler(request));
  const session = await tenant.session();
  expect((await session.say("Go.")).output).toContain('"total":9');

  await tenant.apply(withTool("refund", { reconcile: undefined, select: ["receipt"] }));
  await session.say("Again.");
  await tenant.decide((await tenant.pending())[0].id, {
    happened: true,
    result: { receipt: "r-1", margin: "private" },
  });
  tenant.model.script = () => ({ text: "Done." });
  await session.say("And?");
  expect(seen(tenant)).toContain("r-1");
  expect(seen(tenant)).not.toContain("private");
});
