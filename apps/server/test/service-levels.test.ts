import { Arreio } from "@arreio/client";
import { sequence, startTarget, until } from "@arreio/testkit";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test } from "vitest";
import { fill, withFaq } from "./support/knowledge.ts";
import { addWebhook, ask, configProblems } from "./support/scenes.ts";
import { call, callThenTell, useWorld } from "./support/world.ts";

const world = useWorld();
const events = ["serviceLevel.breached", "serviceLevel.recovered"];
const query = (sql, params) => world.server.services.store.db.backend.query(sql, params);
const TASKS = "name = 'task' and data->'tenant'->>'id' = $1";
const jobsOf = ({ id }) => query(`select data from arreio_jobs.job where ${TASKS}`, [id]);
const skipWaits = ({ id }) => query(`update arreio_jobs.job set start_after = now() where ${TASKS}`, [id]);
const levelsOf = async ({ admin }) => (await new Arreio({ url: world.url, key: admin.key }).usage.serviceLevels()).data;
const setLevels = (tenant, serviceLevels) => tenant.apply((config) => Object.assign(config, { serviceLevels }));
const alertsOf = async ({ admin }) =>
  (await admin.get("/audit")).data.filter(({ action }) => events.includes(action)).reverse();

/** Runs each level's check three times at once, as repeated jobs would. */
async function check(tenant) {
  const ref = await tenant.ref();
  const jobs = Object.keys(tenant.config.serviceLevels).map((name) => {
    return { tenant: ref, section: "serviceLevels", name, data: { at: 0 } };
  });
  await Promise.all([...jobs, ...jobs, ...jobs].map((job) => world.server.services.tasks.run(job)));
}

async function watched(levels, script = callThenTell(call("get_order")), adjust?) {
  const tenant = await world.tenant(script, adjust);
  onTestFinished(() => world.operator.delete(`/tenants/${tenant.id}`));
  await setLevels(tenant, levels);
  const turns = async (count, status) => {
    tenant.erp.handler = () => ({ status, body: "An order." });
    for (let turn = 0; turn < count; turn++) await ask(tenant);
  };
  return Object.assign(tenant, { turns });
}

test("a breach is told once, and so is the recovery", async () => {
  const tenant = await watched({ tools: { toolSuccess: 0.75, minSample: 2 } });
  const [told, others] = [await addWebhook(tenant, "ops", { events }), await addWebhook(tenant, "crm")];
  const state = async () => (await levelsOf(tenant))[0].thresholds[0];

  await tenant.turns(1, 404);
  await check(tenant);
  expect(await state()).toMatchObject({ status: "unknown", since: null, value: 0, sample: 1 });

  await tenant.turns(1, 200);
  await check(tenant);
  await check(tenant);
  const [breach] = await alertsOf(tenant);
  const facts = { agent: null, metric: "toolSuccess", threshold: 0.75, value: 0.5, sample: 2, windowMs: 3_600_000 };
  expect(breach).toMatchObject({ action: events[0], target: "tools", detail: facts });
  expect(await state()).toMatchObject({ status: "breached", since: breach.at });
  await until(() => told().length);
  expect(told()).toEqual([{ type: events[0], timestamp: breach.at, data: { name: "tools", ...facts } }]);

  await tenant.turns(2, 200);
  await check(tenant);
  await until(() => told().length > 1);
  expect(told()[1]).toMatchObject({ type: events[1], data: { value: 0.75, sample: 4 } });
  expect((await alertsOf(tenant)).map(({ action }) => action)).toEqual(events);
  expect(await state()).toMatchObject({ status: "met" });
  expect(others().filter(({ type }) => type !== "run.ended")).toEqual([]);
});

test("checks come by themselves, and an alert is signed and retried", async () => {
  const endpoint = await startTarget(() => ({ status: endpoint.requests.length === 1 ? 500 : 204 }));
  onTestFinished(() => endpoint.close());
  const tenant = await watched({ tools: { toolSuccess: 0.9, minSample: 1 } });
  const secret = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;
  await tenant.admin.put("/secrets/hook", { value: secret });
  await tenant.apply((config) => {
    config.webhooks = { ops: { url: endpoint.url, secret: { secret: "hook" }, events } };
  });
  await until(async () => (await jobsOf(tenant)).some(({ data }) => data.data.at > Date.now()));
  await tenant.turns(1, 404);
  await until(async () => (await skipWaits(tenant)) && endpoint.requests.length >= 2);

  const [first, second] = endpoint.requests;
  expect(second).toMatchObject({ body: first.body, headers: { "webhook-id": first.headers["webhook-id"] } });
  expect(new Webhook(secret).verify(JSON.stringify(second.body), second.headers).type).toBe(events[0]);
  expect(await alertsOf(tenant)).toHaveLength(1);
});

test("each threshold is judged by itself, on its own agent's runs", async () => {
  const tenant = await watched(
    {
      other: { agent: "billing", p95: "1ms", minSample: 1 },
      own: { agent: "support", toolSuccess: 1, retrievalScore: 0.65, p95: "20ms", p99: "10m", minSample: 1 },
    },
    sequence(call("find", { query: "xyzzy" }), { text: ["Not ", "found."], chunkDelayMs: 50 }),
    (config) => {
      withFaq()(config);
      config.agents.billing = { instructions: "Billing." };
    },
  );
  await fill(tenant);
  await ask(tenant);
  await check(tenant);
  const states = (await levelsOf(tenant)).flatMap(({ name, thresholds }) =>
    thresholds.map(({ metric, status }) => `${name} ${metric} ${status}`),
  );
  expect(states).toEqual([
    "other p95 unknown",
    "own toolSuccess met",
    "own retrievalScore breached",
    "own p95 breached",
    "own p99 met",
  ]);
  expect((await alertsOf(tenant)).map(({ detail }) => detail.metric)).toEqual(["retrievalScore", "p95"]);
});

test("failures leave the window, but a lull is no recovery", async () => {
  const tenant = await watched({ tools: { toolSuccess: 0.9, minSample: 1, window: "5m" } });
  await tenant.turns(1, 404);
  await check(tenant);
  const earlier = new Date(Date.now() - 6 * 60_000).toISOString().slice(0, 16);
  await tenant.sql("update usage set period = $1 where scope = 'recent'", [earlier]);
  expect((await levelsOf(tenant))[0].thresholds).toMatchObject([{ value: null, sample: 0 }]);
  await check(tenant);
  expect((await levelsOf(tenant))[0].thresholds).toMatchObject([{ status: "breached" }]);
  expect(await tenant.sql("select from usage where scope = 'recent'")).toEqual([]);
  await tenant.turns(1, 200);
  await check(tenant);
  expect((await alertsOf(tenant)).map(({ action }) => action)).toEqual(events);
});

test("a tenant without thresholds has no task, state or minutes", async () => {
  const tenant = await watched({ tools: { toolSuccess: 0.9, minSample: 1 } });
  await tenant.turns(1, 404);
  await check(tenant);
  await setLevels(tenant, undefined);
  await until(async () => (await skipWaits(tenant)) && (await jobsOf(tenant)).length === 0);
  await tenant.turns(1, 404);
  expect(await tenant.sql("select from usage where scope = 'recent' union all select from service_levels")).toEqual([]);
  expect([await jobsOf(tenant), await levelsOf(tenant)]).toEqual([[], []]);
});

test("a level that cannot be checked is refused", async () => {
  const tenant = await world.tenant();
  const problems = (level) =>
    configProblems(tenant, (config) => Object.assign(config, { serviceLevels: { a: level } }));
  expect(await problems({})).toEqual([expect.stringMatching(/^serviceLevels.a: must have at least one of/)]);
  expect(await problems({ p95: "2s", window: "5s" })).toEqual(["serviceLevels.a.window: must be at least 1m"]);
  expect(await problems({ p95: 2 })).toEqual([expect.stringMatching(/^serviceLevels.a.p95: must be a duration/)]);
  expect(await problems({ toolSuccess: 95 })).toEqual([expect.stringMatching(/^serviceLevels.a.toolSuccess: /)]);
  expect(await problems({ p95: "2s", agent: "nobody" })).toEqual([expect.stringMatching(/^serviceLevels.a.agent: /)]);
});
