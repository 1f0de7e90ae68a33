import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { caseOf, evaluate } from "./support/evals.ts";
import { ask } from "./support/scenes.ts";
import { call, callThenTell, deferred, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const { operator } = world;
const cap = ({ id }, limits) => operator.patch(`/tenants/${id}`, { limits });
/** Each step costs a dollar. */
const dear = () => ({ text: "Done.", usage: { input: 1_000_000, output: 0 } });
const gated = withTool("refund", { approval: { by: ["manager"] } });

test("a reissued admin key takes the place of the lost one, and a repeat gives the same", async () => {
  const { id, admin } = await world.tenant();
  const { key: service } = await admin.post("/keys", { kind: "service" });
  const reissue = () => operator.post(`/tenants/${id}/admin-key`, undefined, { "idempotency-key": "once" });
  const { adminKey } = await reissue();
  expect(await reissue()).toEqual({ id, adminKey });
  expect((await admin.send("GET", "/keys")).status).toBe(401);
  await admin.using(service).get("/agents");
  expect((await admin.using(adminKey).get("/audit")).data.slice(0, 2)).toMatchObject([
    { actor: "operator", action: "key.create" },
    { actor: "operator", action: "key.revoke" },
  ]);
});

test("a spending cap holds whatever the tenant's own budgets say, and only the operator lifts it", async () => {
  const tenant = await world.tenant(dear, (config) =>
    Object.assign(config, { budgets: { tenant: { dailyUsd: 100 } } }),
  );
  expect((await cap(tenant, { dailyUsd: 2 })).limits).toEqual({ dailyUsd: 2 });
  expect([(await ask(tenant)).stopReason, (await ask(tenant)).stopReason]).toEqual(["completed", "completed"]);
  await tenant.apply((config) => delete config.budgets);
  await tenant.admin.delete("/users/ana");
  expect(await ask(tenant, "Go.", { user: "bia" })).toMatchObject({
    stopReason: "budget_exceeded",
    problem: { code: "daily_cap" },
  });
  expect((await tenant.admin.send("PATCH", `/tenants/${tenant.id}`, { limits: {} })).status).toBe(403);

  await cap(tenant, { monthlyUsd: 2 });
  expect((await ask(tenant)).problem.code).toBe("monthly_cap");
  expect(tenant.model.requests).toHaveLength(2);
  await cap(tenant, {});
  expect((await ask(tenant)).stopReason).toBe("completed");
});

test("under a spending cap, a model with no price is not called", async () => {
  const tenant = await world.tenant(dear, (config) => delete config.models.medium.price);
  await cap(tenant, { monthlyUsd: 10 });
  const run = await tenant.admin.get(`/runs/${(await ask(tenant)).id}`);
  expect([run.stopReason, run.error, tenant.model.requests]).toEqual([
    "failed",
    expect.stringContaining("has no price"),
    [],
  ]);
});

test("evals count toward a cap and on the bill, and not in the tenant's budget", async () => {
  const tenant = await world.tenant(dear, (config) => Object.assign(config, { budgets: { tenant: { dailyUsd: 1 } } }));
  const once = () => evaluate(world, tenant, { name: "Paid", cases: [caseOf("Hi.", { calls: [] })] });
  await cap(tenant, { dailyUsd: 2 });
  await once();
  expect((await ask(tenant)).stopReason).toBe("completed");
  await expect(once()).rejects.toMatchObject({ problem: { code: "cap_reached" } });
  expect((await operator.get("/operator/usage")).data.find((row) => row.tenant === tenant.id)).toMatchObject({
    runs: 1,
    costUsd: 1,
    evalCostUsd: 1,
  });
});

test("usage across tenants is paged, filtered by day, and exported", async () => {
  const [one, two] = [await world.tenant(dear), await world.tenant(dear)];
  for (const tenant of [one, two, two]) await ask(tenant);
  await operator.patch(`/tenants/${two.id}`, { suspended: true });
  const costs = {};
  for (let cursor = ""; cursor !== null; ) {
    const page = await operator.get(`/operator/usage?limit=2${cursor && `&cursor=${cursor}`}`);
    for (const { tenant, costUsd } of page.data) costs[tenant] = costUsd;
    cursor = page.nextCursor;
  }
  expect(costs).toMatchObject({ [one.id]: 1, [two.id]: 2 });
  expect(
    (await operator.get("/operator/usage?until=2020-01-01")).data.every(
      ({ costUsd, evalCostUsd }) => costUsd + evalCostUsd === 0,
    ),
  ).toBe(true);
  expect((await operator.send("GET", "/operator/usage/export")).text).toMatch(
    new RegExp(`^tenant,runs,.*evalCostUsd\r\n[^]*"${two.id}",2,`),
  );
});

test("past its concurrency cap a tenant's runs queue, oldest first, and no other tenant's do", async () => {
  const release = deferred();
  let [working, most] = [0, 0];
  const tenant = await world.tenant(async () => {
    most = Math.max(most, ++working);
    await release.promise;
    working--;
    return { text: "Done." };
  });
  await cap(tenant, { concurrentRuns: 2 });
  const streamed = Promise.all([1, 2, 3, 4].map(() => ask(tenant)));
  const queued = await Promise.all([1, 2, 3].map(() => ask(tenant, "Go.", { background: true })));
  const statuses = async () => (await tenant.admin.get("/runs")).data.map(({ status }) => status).sort();
  await until(async () => (await statuses()).length === 7 && working === 2);
  expect((await ask(await world.tenant())).stopReason).toBe("completed");
  expect(await statuses()).toEqual([...Array(5).fill("queued"), "running", "running"]);

  release.resolve();
  const runs = [...(await streamed), ...(await Promise.all(queued.map(({ id }) => tenant.reaches(id))))];
  expect([runs.map(({ stopReason }) => stopReason), most]).toEqual([Array(7).fill("completed"), 2]);
});

test("a run that ends lets the longest parked one out, without its poll", async () => {
  const release = deferred();
  const tenant = await world.tenant(() => release.promise.then(() => ({ text: "Done." })));
  await cap(tenant, { concurrentRuns: 1 });
  const first = ask(tenant, "First.");
  await until(() => tenant.model.requests.length === 1);
  const parked = [];
  for (const input of ["Second.", "Third."]) parked.push(await (await tenant.session()).stream(input));
  const postpone = `
    update arreio_jobs.job set start_after = now() + interval '1 day'
    where name = 'wake' and state = 'created' and group_id = $1 returning id`;
  const { uid } = await tenant.ref();
  await until(async () => (await world.server.services.store.db.backend.query(postpone, [uid])).length === 2);

  release.resolve();
  await Promise.all([first, ...parked.map(({ done }) => done)]);
  expect(tenant.model.requests.map(({ messages }) => messages[0].text)).toEqual(["First.", "Second.", "Third."]);
});

test("a waiting run takes no room, and outlasts a suspension", async () => {
  const tenant = await world.tenant(callThenTell(call("refund")), gated);
  await cap(tenant, { concurrentRuns: 1 });
  const runs = [await ask(tenant), await ask(tenant)];
  await operator.patch(`/tenants/${tenant.id}`, { suspended: true });
  expect((await tenant.admin.send("GET", "/runs")).body.code).toBe("tenant_suspended");
  const inside = operator.with({ "arreio-tenant": tenant.id });
  await inside.post(`/approvals/${runs[0].waitingFor[0].id}/decision`, { approved: true });
  expect([(await inside.get(`/runs/${runs[1].id}`)).status, tenant.posts()]).toEqual(["waiting", []]);

  await operator.patch(`/tenants/${tenant.id}`, { suspended: false });
  await tenant.decide(runs[1].waitingFor[0].id);
  for (const { id } of runs) expect((await tenant.reaches(id)).stopReason).toBe("completed");
  expect(tenant.posts()).toHaveLength(2);
});

test("a change of time zone hides no spending from a cap", async () => {
  const inZone = (timezone) => (config) => Object.assign(config, { budgets: { timezone } });
  const tenant = await world.tenant(dear, inZone("Pacific/Kiritimati"));
  await cap(tenant, { dailyUsd: 1 });
  await ask(tenant);
  await tenant.apply(inZone("Etc/GMT+12"));
  expect((await ask(tenant)).problem.code).toBe("daily_cap");
});

test("under a spending cap, no eval calls a model with no price", async () => {
  const tenant = await world.tenant(dear, (config) => delete config.models.medium.price);
  await ask(tenant);
  await cap(tenant, { monthlyUsd: 10 });
  expect(
    (await evaluate(world, tenant, { name: "Case", cases: [caseOf("Hi.", { stopReason: "failed" })] })).passed,
  ).toBe(1);
  const traffic = { windows: [{}], judge: { model: "medium", criteria: "Polite." } };
  await expect(evaluate(world, tenant, { name: "Judged", traffic })).rejects.toThrow("has no price");
  expect(tenant.model.requests).toHaveLength(1);
});
