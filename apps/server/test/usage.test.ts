import { Arreio } from "@arreio/client";
import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { refusal, workplace } from "./cli/bin.ts";
import { onPostgres } from "./support/database.ts";
import { tenantTablesWith } from "./support/dump.ts";
import { flowTenant } from "./support/flows.ts";
import { fill, search, withFaq } from "./support/knowledge.ts";
import { all, ask, byModel, withAgent, withModels } from "./support/scenes.ts";
import { call, calls, callThenTell, deferred, httpTool, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const { arreio } = workplace();

/** At the tests' prices, it costs 0.0012. */
const usage = { input: 1000, output: 100 };
const metered = (script) => async (request) => ({ usage, ...(await script(request)) });
const says = metered(() => ({ text: "Hi." }));
const report = ({ admin }, query = {}) => admin.get(`/usage?${new URLSearchParams(query)}`);
const totals = async (tenant, query?) => (await report(tenant, query)).totals;
const sdk = ({ admin }) => new Arreio({ url: world.url, key: admin.key }).usage;
const csv = async (tenant, query) => Buffer.from(await (await sdk(tenant).csv(query)).arrayBuffer()).toString();
const moveTo = ({ sql }, day) => sql("update usage set period = $1 where period > '2021'", [day]);

describe("what is counted", () => {
  test("a turn's tokens, cost, cache hits, calls and stop reason", async () => {
    const reads = callThenTell(call("get_order"));
    const tenant = await world.tenant((request) => ({ ...reads(request), usage: { ...usage, cacheRead: 250 } }));
    expect(await report(tenant, { groupBy: "day" })).toMatchObject({ data: [], totals: { runs: 0, latencyMs: null } });
    const run = await ask(tenant);
    const figures = {
      ...{ runs: 1, childRuns: 0, inputTokens: 2000, outputTokens: 200, cacheReadTokens: 500, cacheWriteTokens: 0 },
      ...{ cacheHitRate: 0.25, costUsd: expect.closeTo(run.costUsd, 12), unpricedCalls: 0 },
      toolCalls: { ok: 1, error: 0, denied: 0, cancelled: 0, unknown: 0 },
      ...{ toolSuccess: 1, searches: 0, retrievalScore: null, stopReasons: { completed: 1 }, securityEvents: {} },
      latencyMs: { p50: expect.any(Number), p95: expect.any(Number), p99: expect.any(Number) },
    };
    expect(await report(tenant, { groupBy: "model,agent,user,day" })).toEqual({
      data: [{ day: run.endedAt.slice(0, 10), user: "ana", agent: "support", model: "scripted", ...figures }],
      nextCursor: null,
      totals: figures,
    });
    expect((await report(tenant)).data).toEqual([figures]);
  });

  test("a child's spending once, under its own agent", async () => {
    const delegates = callThenTell(call("ask_billing", { task: "Look." }));
    const script = metered((request) =>
      request.system.startsWith("Billing") ? { text: "Paid." } : delegates(request),
    );
    const tenant = await world.tenant(script, (config) => {
      config.tools.ask_billing = { type: "delegate", description: "Asks billing.", agent: "billing" };
      config.agents.support.tools = ["ask_billing"];
      config.agents.billing = { instructions: "Billing." };
      config.roles.customer.agents.push("billing");
    });
    const run = await ask(tenant);
    await tenant.ana.post(`/sessions/${run.sessionId}/fork`, { afterRun: run.id });
    expect(run.usage.inputTokens).toBe(3000);
    expect(await report(tenant, { groupBy: "agent,model" })).toMatchObject({
      data: [
        { agent: "billing", model: "scripted", runs: 0, childRuns: 1, costUsd: 0.0012 },
        { agent: "support", model: "scripted", runs: 1, childRuns: 0, costUsd: 0.0024, toolCalls: { ok: 1 } },
      ],
      totals: { inputTokens: 3000, costUsd: 0.0036, stopReasons: { completed: 1 } },
    });
  });

  test("summaries, under no model", async () => {
    const tenant = await world.tenant(
      () => ({ text: "Fine." }),
      (config) => Object.assign(config.models.medium, { contextWindow: 4000 }),
    );
    const session = await tenant.session();
    let costUsd = 0;
    for (let turn = 0; turn < 8; turn++) costUsd += (await session.say("abc ".repeat(900))).costUsd;
    const { data, totals } = await report(tenant, { groupBy: "model" });
    expect(data).toMatchObject([
      { model: null, runs: 0 },
      { model: "scripted", runs: 8 },
    ]);
    expect(data[0].costUsd).toBeGreaterThan(0);
    expect(totals.costUsd).toBeCloseTo(costUsd, 10);
  });

  test("the classifier, under no model", async () => {
    const tenant = await world.tenant(
      metered(() => ({ text: "heavy" })),
      all(withModels({ light: {}, medium: {}, heavy: {} }), withAgent({ routing: { flag: "routing" } }), (config) => {
        config.flags = { routing: true };
      }),
    );
    await ask(tenant, "Compare order 7 with order 8.");
    expect((await report(tenant, { groupBy: "model" })).data).toMatchObject([
      { model: null, runs: 0, costUsd: 0.0012 },
      { model: "heavy", runs: 1, costUsd: 0.0012 },
    ]);
  });

  test("a fallback under the model that answered, and an unpriced one as such", async () => {
    const tenant = await world.tenant(
      byModel({ medium: { error: { status: 400, code: "model_not_found" } }, free: says }),
      withModels({ medium: { fallback: "free" }, free: { price: undefined } }),
    );
    expect(await ask(tenant)).toMatchObject({ stopReason: "completed", costUsd: null });
    expect((await report(tenant, { groupBy: "model" })).data).toMatchObject([
      { model: "free", runs: 1, inputTokens: 1000, costUsd: 0, unpricedCalls: 1 },
    ]);
  });

  test("an unknown outcome against tools' success, and a denial neither way", async () => {
    const tenant = await world.tenant(
      callThenTell(calls(["get_order", "1"], ["get_order", "2"], ["get_order", "bad"], ["shut", "1"], ["refund", "1"])),
      all(withTool("refund", { timeout: "100ms" }), (config) => {
        config.tools.shut = httpTool("read", "GET", "/shut/{id}", { allow: "false" });
        config.agents.support.tools.push("shut");
      }),
    );
    tenant.erp.handler = ({ method, path }) =>
      method === "POST" ? never() : { status: path.includes("bad") ? 404 : 200, body: "An order." };
    await ask(tenant);
    expect((await report(tenant, { groupBy: "model" })).data).toMatchObject([
      { model: "scripted", toolCalls: { ok: 2, error: 1, denied: 1, unknown: 1 }, toolSuccess: 0.5 },
    ]);
  });

  test("each search's best score, and nothing found as zero", async () => {
    const find = (query) => call("find", { query });
    const tenant = await world.tenant(sequence(find("prazo de entrega"), find("xyzzy"), { text: "Ok." }), withFaq());
    await fill(tenant);
    await ask(tenant);
    const [{ score }] = (await search(tenant, "prazo de entrega")).data;
    expect(await totals(tenant)).toMatchObject({ searches: 2, retrievalScore: expect.closeTo(score / 2, 9) });
  });

  test("no search for an API that has hits of its own", async () => {
    const tenant = await world.tenant(callThenTell(calls(["get_order", "1"], ["get_order", "2"])));
    tenant.erp.handler = ({ path }) => ({ body: { hits: path.endsWith("1") ? [] : [{ objectID: "a" }] } });
    await ask(tenant);
    expect(await totals(tenant)).toMatchObject({ toolCalls: { ok: 2 }, searches: 0, retrievalScore: null });
  });

  test("no call for a flow's own wait", async () => {
    const unpaid = { wait: { signal: "paid", key: "7", timeout: "1s" }, expired: [{ reply: "Too late." }] };
    const tenant = await flowTenant(world, [unpaid]);
    await tenant.reaches((await ask(tenant)).id);
    expect(await totals(tenant)).toMatchObject({ toolCalls: { ok: 1, error: 0 }, toolSuccess: 1 });
  });

  test("security events", async () => {
    const guardrails = { input: [{ words: ["forbidden"], action: "block" }] };
    const tenant = await world.tenant(says, withAgent({ guardrails }));
    await ask(tenant, "Something forbidden.");
    expect(await totals(tenant)).toMatchObject({ stopReasons: { blocked: 1 }, securityEvents: { input: 1 } });
  });

  test("latency without the wait for a person, and a run that ends in a wait under its model", async () => {
    const script = metered(callThenTell(call("refund")));
    const tenant = await world.tenant(script, withTool("refund", { approval: { by: ["manager"] } }));
    tenant.erp.handler = () => new Promise((resolve) => setTimeout(resolve, 200, { body: "Done." }));
    const run = await ask(tenant);
    expect(await totals(tenant)).toMatchObject({ runs: 0, costUsd: 0.0012 });
    await new Promise((resolve) => setTimeout(resolve, 1000));
    await tenant.decide(run.waitingFor[0].id);
    const { createdAt, endedAt } = await tenant.reaches(run.id);
    const { p50 } = (await totals(tenant)).latencyMs;
    expect(p50).toBeGreaterThanOrEqual(200);
    expect(p50).toBeLessThanOrEqual((Date.parse(endedAt) - Date.parse(createdAt) - 1000) * 1.1);

    await tenant.ana.post(`/runs/${(await ask(tenant)).id}/cancel`);
    expect((await report(tenant, { groupBy: "model" })).data).toMatchObject([
      { model: "scripted", stopReasons: { completed: 1, cancelled: 1 } },
    ]);
  });

  test("runs that end together, and a repeated request once", async () => {
    const { promise, resolve } = deferred();
    const tenant = await world.tenant(metered(() => promise));
    const runs = Array.from({ length: 30 }, (_, index) => ask(tenant, "Go.", { user: `u${index % 2}` }));
    await until(() => tenant.model.requests.length === 30);
    resolve({ text: "Hi." });
    await Promise.all(runs);
    const session = await tenant.session("u0");
    for (const _ of [1, 2]) await session.say("Go.", {}, { "idempotency-key": "same" });
    expect(await report(tenant, { groupBy: "user" })).toMatchObject({
      data: [{ runs: 16 }, { runs: 15 }],
      totals: { runs: 31, inputTokens: 31_000, costUsd: 0.0372 },
    });
  });

  test.runIf(onPostgres)("a turn does not wait for a commit that holds the same rows", async () => {
    const tenant = await world.tenant(says);
    await ask(tenant);
    await world.server.services.store.db.inTenant(await tenant.ref(), async ({ connection }) => {
      await connection.query("select pg_advisory_xact_lock(hashtextextended(current_user || ':usage', 0))");
      await connection.query("select from usage for update");
      await ask(tenant);
    });
    expect(await tenant.sql("select distinct lane from usage order by 1")).toEqual([{ lane: 0 }, { lane: 1 }]);
    expect(await totals(tenant)).toMatchObject({ runs: 2, costUsd: 0.0024 });
  });
});

describe("the report", () => {
  async function threeDays() {
    const tenant = await world.tenant(says);
    for (const day of ["2020-01-31", "2020-02-01", "2020-02-02"]) {
      for (const user of ["ana", "bia", "bia"]) await ask(tenant, "Go.", { user });
      await moveTo(tenant, day);
    }
    return tenant;
  }

  test("is filtered and paged, with the totals of all pages", async () => {
    const tenant = await threeDays();
    const runs = async (query) => (await totals(tenant, query)).runs;
    expect(await runs({ since: "2020-02-01" })).toBe(6);
    expect(await runs({ until: "2020-02-01" })).toBe(3);
    expect(await runs({ user: "bia", since: "2020-02-02", agent: "support", model: "scripted" })).toBe(2);
    expect([await runs({ agent: "other" }), await runs({ model: "other" })]).toEqual([0, 0]);

    const pages = sdk(tenant).report({ groupBy: ["user", "day"], since: "2020-02-01", limit: 3 });
    expect(await pages).toMatchObject({ data: { length: 3 }, totals: { runs: 6, costUsd: 0.0072 } });
    const rows = [];
    for await (const { day, user, runs } of pages) rows.push(`${day} ${user} ${runs}`);
    expect(rows).toEqual(["2020-02-01 ana 1", "2020-02-01 bia 2", "2020-02-02 ana 1", "2020-02-02 bia 2"]);
    const { nextCursor } = await pages;
    expect((await tenant.admin.send("GET", `/usage?groupBy=day&cursor=${nextCursor}`)).status).toBe(422);
  });

  test("is for admins, and names what is wrong with a query", async () => {
    const tenant = await world.tenant();
    for (const path of ["/usage", "/usage/export", "/service-levels"])
      expect((await tenant.ana.send("GET", path)).status).toBe(403);
    for (const query of [
      "since=2027-02-30",
      "until=yesterday",
      "groupBy=day,hour",
      "model=%00",
      "user=%00",
      "cursor=AA",
    ]) {
      const { status, body } = await tenant.admin.send("GET", `/usage?${query}`);
      expect([status, body.errors[0].path]).toEqual([422, query.split("=")[0]]);
    }
  });

  test("outlives sessions, retention and users, whose ids go", async () => {
    const tenant = await world.tenant(says);
    const runs = [];
    for (const user of ["quoll1", "quoll2", "ana"]) runs.push(await ask(tenant, "Go.", { user }));
    const before = await totals(tenant);
    expect((await tenant.admin.get("/users/quoll1/export")).usage).toMatchObject([
      { day: runs[0].endedAt.slice(0, 10), agent: "support", model: "scripted", runs: 1, costUsd: 0.0012 },
    ]);

    await tenant.admin.delete(`/sessions/${runs[2].sessionId}`);
    for (const user of ["quoll1", "quoll2"]) expect((await tenant.admin.delete(`/users/${user}`)).erased.usage).toBe(1);
    await tenant.session();
    await tenant.apply((config) => Object.assign(config, { retention: { sessions: "1ms" } }));
    await until(async () => (await tenant.admin.get("/sessions")).data.length === 0);

    expect(await tenantTablesWith(tenant, "quoll")).toEqual([]);
    const first = await report(tenant, { groupBy: "user", limit: 1 });
    expect(first).toMatchObject({ data: [{ user: null, runs: 2, costUsd: 0.0024 }], totals: before });
    const second = await report(tenant, { groupBy: "user", cursor: first.nextCursor });
    expect(second.data).toMatchObject([{ user: "ana", runs: 1 }]);
    await world.operator.delete(`/tenants/${tenant.id}`);
  });

  test("as CSV keeps every user's id as text", async () => {
    const cells = {
      "'=1": `"''=1"`,
      "+5511999990000": `"'+5511999990000"`,
      "-1": `"'-1"`,
      "007": `"'007"`,
      "12345678901234567": `"'12345678901234567"`,
      "1e5": `"'1e5"`,
      42: `"42"`,
      '=HYPERLINK("a")': `"'=HYPERLINK(""a"")"`,
      "@SUM(A1)": `"'@SUM(A1)"`,
      'João "Jó", Jr': `"João ""Jó"", Jr"`,
      "a;=1+1,=2": `"a;'=1+1,'=2"`,
      "ana@example.com": `"ana@example.com"`,
    };
    const tenant = await world.tenant(() => ({ text: "Hi.", usage: { input: 1, output: 0 } }));
    await tenant.apply((config) => Object.assign(config.models.medium.price, { input: 0.1 }));
    for (const user of Object.keys(cells)) await ask(tenant, "Go.", { user });

    const [header, ...lines] = (await csv(tenant, { groupBy: ["user"] })).split("\r\n");
    expect(header).toMatch(/^\ufeffuser,runs,childRuns,.*,costUsd,.*,latencyMs.p95,.*,securityEvents.address$/);
    const users = Object.keys(cells).sort();
    expect(lines.map((line) => line.split(",1,0,1,0,0,0,0,0.0000001,0,,0,,")[0])).toEqual([
      ...users.map((user) => cells[user]),
      "",
    ]);
    expect(await csv(tenant, { decimal: "comma" })).toContain("\r\n12;0;12;0;0;0;0;0,0000012;0;;0;;");
  });

  test("is printed by arreio usage", async () => {
    const tenant = await threeDays();
    const run = (...args) => arreio(["usage", ...args], { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key });
    const [table, json, sheet, bad] = await Promise.all([
      run("--group-by", "user", "--since", "2020-02-01"),
      run("--json"),
      run("--csv", "--user", "ana"),
      run("--group-by", "hour"),
    ]);
    expect(table.stdout.split("\n").map((line) => line.slice(0, 42))).toEqual([
      "user   runs  input  output  cached     USD",
      "ana       2  2,000     200    0.0%  0.0024",
      "bia       4  4,000     400    0.0%  0.0048",
      "total     6  6,000     600    0.0%  0.0072",
      "",
      "Stop reasons: completed 6.",
      "",
    ]);
    expect(JSON.parse(json.stdout)).toEqual(await report(tenant, { groupBy: "day" }));
    expect(sheet.stdout).toBe(await csv(tenant, { groupBy: ["day"], user: "ana" }));
    expect(bad).toEqual(refusal(/must be any of day, user, agent, model/));
  });
});
