import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { flowTenant, step } from "./support/flows.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { all, ask, byModel, withAgent, withModels } from "./support/scenes.ts";
import { call, calls, callThenTell, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld();

const DOWN = { error: { status: 503 } };
const traceOf = (tenant, { id }) => tenant.admin.get(`/runs/${id}/trace`);
const only = (type, { entries }) => entries.filter((entry) => entry.type === type);
const callsIn = async (tenant, run) => only("call", await traceOf(tenant, run));
const refunding = (keys) => world.tenant(callThenTell(call("refund")), withTool("refund", keys));
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

describe("a trace", () => {
  test("says who ran what, with which tools, and its steps add up to its cost", async () => {
    const tenant = await world.tenant(callThenTell(call("get_order")), (config) => {
      config.tools.wipe = { ...config.tools.refund, flag: "wiping" };
      config.flags = { wiping: false };
      config.agents.support.tools.push("wipe");
      config.roles.customer.tools = ["get_order", "wipe"];
      config.tools.get_order.bind = { customer: { expr: "user.id" }, key: { secret: "erp" } };
    });
    await tenant.admin.put("/secrets/erp", { value: "open-sesame" });
    const run = await ask(tenant, "Where is it?");
    const trace = await traceOf(tenant, run);
    expect(trace).toMatchObject({
      ...{ user: "ana", roles: ["customer"], agent: "support", configVersion: 1, input: "Where is it?" },
      ...{ stopReason: "completed", output: run.output, usage: run.usage, costUsd: run.costUsd, waitedMs: 0 },
      tools: { offered: ["get_order"], withheld: { refund: "role", wipe: "flag" } },
      entries: [
        { type: "step", step: 1, attempt: 1, model: "scripted", why: "It is the agent's own model." },
        { tool: "get_order", input: { id: "7", customer: "ana" }, verdict: "allowed", rule: "role", status: "ok" },
        { type: "step", step: 2, attempt: 1, text: run.output },
      ],
    });
    expect(only("step", trace).reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(run.costUsd, 12);
    expect(JSON.stringify(trace)).not.toContain("open-sesame");
  });

  test("times a read from when it left, though the model was still writing", async () => {
    let arrived = 0;
    const until = new Promise((resolve) => {
      arrived = resolve;
    }).then(() => pause(20));
    const reads = calls(["get_order", "7"], ["get_order", "8"]);
    const tenant = await world.tenant(callThenTell({ ...reads, stall: { after: 3, until } }));
    tenant.erp.handler = () => arrived() ?? { body: "Shipped." };
    const [step, first] = (await traceOf(tenant, await ask(tenant))).entries;
    expect(Date.parse(first.at)).toBeLessThan(Date.parse(step.at) + step.ms);
  });

  test("follows an approval from its lookup to its approver", async () => {
    const tenant = await refunding({
      lookup: { tool: "get_order", input: { id: { expr: "input.id" } } },
      approval: { by: ["manager"], unless: "lookup.total < 100" },
    });
    tenant.erp.handler = () => ({ body: { total: 250 } });
    const run = await ask(tenant);
    expect(await traceOf(tenant, run)).toMatchObject({
      ...{ status: "waiting", ms: null },
      entries: [{}, { status: null, approvals: [{ status: "pending", by: ["manager"] }] }, { type: "wait", ms: null }],
    });

    const decision = { approved: true, reason: "Fair." };
    await (await tenant.manager()).post(`/approvals/${run.waitingFor[0].id}/decision`, decision);
    await tenant.reaches(run.id);
    const trace = await traceOf(tenant, run);
    expect(only("call", trace)).toMatchObject([
      {
        ...{ lookup: { total: 250 }, verdict: "approval", why: "This did not hold: lookup.total < 100", status: "ok" },
        approvals: [
          { status: "approved", decidedBy: expect.stringContaining("maria"), as: ["manager"], reason: "Fair." },
        ],
      },
    ]);
    expect(trace.waitedMs).toBe(only("wait", trace)[0].ms);
    expect(trace.waitedMs).toBeGreaterThan(0);
  });

  test("tells a rejection from a cancel", async () => {
    const tenant = await refunding({ approval: { by: ["manager"] } });
    const [rejected, cancelled] = [await ask(tenant), await ask(tenant)];
    await tenant.decide(rejected.waitingFor[0].id, { approved: false });
    await tenant.admin.post(`/runs/${cancelled.id}/cancel`);
    await tenant.reaches(rejected.id);
    const asked = (status) => ({ verdict: "approval", attempts: 0, approvals: [{ status }] });
    expect(await callsIn(tenant, rejected)).toMatchObject([{ ...asked("rejected"), status: "denied" }]);
    expect(await callsIn(tenant, cancelled)).toMatchObject([{ ...asked("withdrawn"), status: "cancelled" }]);
  });

  test("gives each refusal its rule", async () => {
    const made = calls(["refund", "9"], ["refund", "7"], ["refund", "7"], ["refund", 7], ["nope", "7"]);
    const tenant = await world.tenant(
      callThenTell(made),
      withTool("refund", { allow: 'input.id != "9"', once: "input.id" }),
    );
    expect((await callsIn(tenant, await ask(tenant))).map(({ verdict, rule, why }) => [verdict, rule, why])).toEqual([
      ["denied", "allow", 'Its condition did not hold: input.id != "9"'],
      ["allowed", "approval.waived", "Approval is waived: A test."],
      ["denied", "once", "Another call had been sent, and may have been carried out, for this value of input.id"],
      ["denied", "schema", "Its arguments do not fit its input."],
      ["denied", "offered", "It was not among the run's tools."],
    ]);
  });

  test("does not blame the run's own config for what a later one may have refused", async () => {
    const tenant = await refunding({ allow: 'input.id == "7"', approval: { by: ["manager"] } });
    const run = await ask(tenant);
    await tenant.apply(withTool("refund", { allow: "false" }));
    await tenant.decide((await tenant.pending())[0].id);
    const [refused] = await callsIn(tenant, await tenant.reaches(run.id));
    expect(refused.why).toMatch(/^A later config held by then too/);

    const later = await ask(tenant);
    await tenant.apply(withTool("refund", { allow: "true" }));
    expect(await callsIn(tenant, later)).toMatchObject([{ why: "Its condition did not hold: false" }]);
  });

  test("names the agent when a role grants a sub-agent's tool, but not the agent", async () => {
    const tenant = await flowTenant(world, [{ call: "to_billing" }], (config) => {
      config.tools.to_billing = { type: "delegate", description: "Asks billing.", agent: "billing" };
      config.tools.book.steps[0].input = { task: "Look." };
      config.agents.billing = { instructions: "Billing." };
    });
    const [flow] = (await traceOf(tenant, await tenant.reaches((await ask(tenant)).id))).children;
    const why = "The user's roles do not grant both it and the agent billing.";
    expect(only("call", flow)).toMatchObject([{ verdict: "denied", rule: "role", why }]);
  });

  test("has a call's failed attempts, and an outcome that was settled after the run", async () => {
    const tenant = await world.tenant(callThenTell(calls(["get_order", "7"], ["refund", "7"])));
    tenant.erp.handler = ({ method }) =>
      method === "POST" ? "drop" : { status: tenant.erp.requests.length > 1 ? 200 : 503 };
    const run = await tenant.reaches((await ask(tenant)).id);
    await tenant.decide((await tenant.pending())[0].id, { happened: true });
    expect(await callsIn(tenant, run)).toMatchObject([
      { attempts: 2, failures: [{ status: 503 }], status: "ok" },
      { attempts: 1, status: "unknown", approvals: [{ kind: "outcome", status: "approved" }] },
    ]);
  });

  test("says why each step had its model", async () => {
    const tenant = await world.tenant(
      byModel({ heavy: DOWN, spare: [call("get_order"), { text: "Here." }] }),
      all(withModels({ heavy: { fallback: "spare" }, spare: {} }), withAgent({ recovery: { retries: 1 } })),
    );
    const trace = await traceOf(tenant, await tenant.reaches((await ask(tenant, "Go.", { tier: "heavy" })).id));
    expect(trace.routing).toEqual({ tier: "heavy", by: "user", why: "asked for" });
    expect(
      only("step", trace).map(({ step, attempt, model, why, failure }) => [step, attempt, model, why, !!failure]),
    ).toEqual([
      [1, 1, "heavy", "Routed to heavy by user: asked for", true],
      [1, 2, "heavy", "Routed to heavy by user: asked for", true],
      [1, 3, "spare", "It is the fallback of heavy, after: retryable", false],
      [2, 1, "spare", "It is the fallback of heavy, after: retryable", false],
    ]);
    expect(only("recovery", trace)).toHaveLength(2);
  });

  test("shows a crash inside a step, whose attempts both rebuild", async () => {
    const tenant = await world.tenant(sequence({ text: "Half", stall: { after: 0 } }, { text: "Whole." }));
    const session = await tenant.session();
    const { runId: id } = await session.stream("Hi.");
    await until(() => tenant.model.requests.length);
    const [{ driver }] = await tenant.sql("select driver from sessions");
    await world.server.services.runtime.wake({
      session: { tenant: await tenant.ref(), id: session.id },
      replaces: driver,
    });
    await tenant.reaches(id);
    expect((await traceOf(tenant, { id })).entries).toMatchObject([
      { step: 1, attempt: 1, failure: expect.stringContaining("left its process") },
      { type: "recovery", text: expect.stringContaining("died") },
      { step: 1, attempt: 2, text: "Whole." },
    ]);
    expect(await tenant.admin.post("/replay", {})).toMatchObject({ requests: 2, mismatches: [] });
  });

  test("has a failed flow and its undo as children of the call", async () => {
    const tenant = await flowTenant(world, [step("hold"), { fail: "No room." }]);
    const trace = await traceOf(tenant, await ask(tenant));
    const parent = { runId: trace.runId, callId: only("call", trace)[0].callId };
    expect(trace.children).toMatchObject([
      { kind: "flow", parent, stopReason: "failed", error: "No room." },
      { kind: "undo", parent, undoes: trace.children[0].runId, stopReason: "completed" },
    ]);
    expect(trace.children.map((child) => only("call", child).map(({ tool }) => tool))).toEqual([["hold"], ["release"]]);
    expect(await traceOf(tenant, { id: trace.children[0].runId })).toMatchObject(trace.children[0]);
  });

  test("follows an undo that outlasts its run to its own end", async () => {
    const asks = withTool("release", { approval: { by: ["manager"] } });
    const tenant = await flowTenant(world, [step("hold"), { fail: "No room." }], asks);
    const run = await ask(tenant);
    await tenant.admin.post(`/runs/${run.id}/cancel`, {});
    await tenant.reaches(run.id);
    const undo = async () => (await traceOf(tenant, run)).children.at(-1);
    expect(await undo()).toMatchObject({ kind: "undo", status: "waiting" });
    await tenant.decide((await tenant.pending())[0].id);
    await tenant.reaches((await undo()).runId);
    expect((await undo()).stopReason).toBe("completed");
    expect(only("call", await undo())).toMatchObject([{ tool: "release", status: "ok" }]);
  });

  test("explains a member that the config does not name, in a session's later runs too", async () => {
    const mcp = await startMcp();
    const tenant = await world.tenant(callThenTell(call("crm__contacts_remove")), withMcp({ url: mcp.url }));
    const session = await tenant.session();
    for (const input of ["Once.", "Twice."]) {
      const trace = await traceOf(tenant, await session.say(input));
      expect(trace.tools.offered).toEqual(["get_order", "refund", "crm__find", "crm__contacts_remove"]);
      expect(only("call", trace)).toMatchObject([{ effect: "irreversible", why: "Approval is waived: A test." }]);
    }
  });

  test("has the reads that code made", async () => {
    const code = 'await tools.get_order({ id: "7" }); await tools.refund({ id: "7" })';
    const tenant = await world.tenant(callThenTell(call("run_code", { code })), (config) =>
      config.agents.support.tools.push("run_code"),
    );
    const [{ callId: parentCallId }, ...reads] = await callsIn(tenant, await ask(tenant));
    expect(reads).toMatchObject([
      { parentCallId, tool: "get_order", verdict: "allowed", status: "ok" },
      { parentCallId, tool: "refund", verdict: "denied", why: expect.stringContaining("only plain reads") },
    ]);
  });

  test("is for the tenant's admins, and names what is missing", async () => {
    const [tenant, other] = [await world.tenant(), await world.tenant()];
    const { id } = await ask(tenant);
    const status = async (client, path) => (await client.send("GET", `/runs/${id}/${path}`)).status;
    for (const path of ["trace", "steps/1/request"])
      expect([await status(tenant.ana, path), await status(other.admin, path)]).toEqual([403, 404]);
    for (const path of ["steps/2/request", "steps/x/request", "steps/1/request?attempt=2"])
      expect(await status(tenant.admin, path)).toBe(404);
    expect(await status(tenant.admin, "steps/1/request?attempt=0")).toBe(422);
  });

  test("of a run that is still queued has no config and no entries", async () => {
    const tenant = await world.tenant(never);
    const session = await tenant.session();
    const first = await session.say("One.", { background: true });
    await until(() => tenant.model.requests.length);
    const queued = await session.say("Two.", { background: true });
    expect(await traceOf(tenant, queued)).toMatchObject({ status: "queued", configVersion: null, entries: [] });
    expect((await traceOf(tenant, first)).entries).toMatchObject([{ type: "step", ms: null }]);
    for (const { id } of [queued, first]) await tenant.admin.post(`/runs/${id}/cancel`);
  });
});

test("runs can be filtered", async () => {
  const replies = {
    read: { ...call("get_order"), usage: { input: 1_000_000, output: 0 } },
    denied: call("nope"),
    asks: call("refund"),
    fails: { error: { status: 401 } },
  };
  const script = ({ messages }) => (messages.length === 1 ? replies[messages[0].text] : { text: "Done." });
  const tenant = await world.tenant(script, withTool("refund", { approval: { by: [] } }));
  const runs = {};
  for (const input of Object.keys(replies))
    runs[input] = await ask(tenant, input, { user: input === "asks" ? "bia" : "ana" });
  const found = async (query, client = tenant.admin) =>
    (await client.get(`/runs?${query}`)).data.map(({ id }) => Object.keys(runs).find((key) => runs[key].id === id));

  for (const [query, expected] of Object.entries({
    "tool=get_order": ["read"],
    "tool=nope": ["denied"],
    "tool=refund&status=waiting": ["asks"],
    "user=bia": ["asks"],
    "agent=other": [],
    "stopReason=failed": ["fails"],
    "minCostUsd=1": ["read"],
    "maxCostUsd=0": ["fails"],
    [`since=${runs.asks.createdAt}`]: ["fails", "asks"],
    [`until=${runs.asks.createdAt}&since=2001-01-01`]: ["denied", "read"],
  }))
    expect(await found(query), query).toEqual(expected);
  expect(await found("user=bia", tenant.ana)).toEqual([]);

  for (const query of ["since=7d", "since=0000-01-01", "until=9999-12-31T23:00:00-05:00", "minCostUsd=-1", "tool=%00"])
    expect((await tenant.admin.send("GET", `/runs?${query}`)).status, query).toBe(422);
});
