import { dayOf } from "@arreio/core";
import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { onPostgres } from "./support/database.ts";
import { all, ask, byModel, configProblems, eventsOf, withAgent, withModels } from "./support/scenes.ts";
import { call, deferred, useWorld } from "./support/world.ts";

const world = useWorld();

/** These are 25 hours apart, so they never have the same date. */
const FAR_APART = ["Pacific/Kiritimati", "Pacific/Pago_Pago"];

/** At the test model's price. */
const costing = (usd, reply = { text: "OK." }) => ({ ...reply, usage: { input: usd * 1e6, output: 0 } });
const withBudgets = (budgets) => (config) => Object.assign(config, { budgets });
const anotherCall = ({ messages }) => call("get_order", { id: `${messages.length}` });
const outcome = async (tenant, user?) => {
  const { problem, stopReason } = await ask(tenant, "Go.", { user });
  return problem?.code ?? stopReason;
};

describe("a run's limits", () => {
  test("are 10 steps, or more by role; the last gives what there is, and the next message goes on", async () => {
    const tenant = await world.tenant(
      (request) => (request.toolChoice === "none" ? { text: "Nine so far." } : anotherCall(request)),
      withAgent({ limits: { byRole: { manager: { steps: 25 } } } }),
    );
    const session = await tenant.session();
    expect(await session.say("Check them all.")).toMatchObject({
      stopReason: "max_steps",
      output: expect.stringMatching(/^Nine so far\.\n\n.*Ask me to continue/),
      problem: { code: "max_steps", suggestion: expect.stringContaining("another message") },
    });
    expect(tenant.model.requests).toHaveLength(10);

    await tenant.manager("ana");
    await session.say("Continue.");
    expect(tenant.model.requests).toHaveLength(35);
    expect(tenant.model.requests[10].messages.filter(({ role }) => role === "tool")).toHaveLength(9);
  });

  test("stop a run at its role's cost, before the calls that it asked for", async () => {
    const tenant = await world.tenant(
      (request) => costing(1, anotherCall(request)),
      withAgent({ limits: { costUsd: 1, byRole: { manager: { costUsd: 3 } } } }),
    );
    await tenant.manager();
    expect(await ask(tenant)).toMatchObject({ costUsd: 1, problem: { code: "budget_exceeded" } });
    expect(tenant.erp.requests).toEqual([]);
    expect(await ask(tenant, "Go.", { user: "maria" })).toMatchObject({ costUsd: 3, stopReason: "budget_exceeded" });
  });
});

describe("budgets", () => {
  test("a user's holds across sessions and by role, the tenant's across users, and a raise holds at once", async () => {
    const user = { dailyUsd: 1, byRole: { manager: { dailyUsd: 10 } } };
    const tenant = await world.tenant(() => costing(1), withBudgets({ tenant: { dailyUsd: 4 }, user }));
    const other = await world.tenant(() => costing(1), withBudgets({ tenant: { dailyUsd: 1 }, user }));
    await tenant.manager();
    const outcomes = [];
    for (const user of ["ana", "ana", "maria", "maria", "bia", "maria"]) outcomes.push(await outcome(tenant, user));
    expect(outcomes.join(" ")).toBe("completed user_daily_budget completed completed completed tenant_daily_budget");
    expect(tenant.model.requests).toHaveLength(4);
    expect(await outcome(other)).toBe("completed");

    await tenant.apply(withBudgets({ tenant: { dailyUsd: 5 } }));
    expect(await outcome(tenant)).toBe("completed");
  });

  test("one that is set or spent in the middle of a run stops it before its next step", async () => {
    const tenant = await world.tenant((request) => costing(1, anotherCall(request)));
    tenant.erp.handler = async () => ({ body: await tenant.apply(withBudgets({ user: { monthlyUsd: 2 } })) });
    expect(await ask(tenant)).toMatchObject({
      stopReason: "budget_exceeded",
      costUsd: 2,
      problem: { code: "user_monthly_budget", suggestion: expect.stringContaining("month") },
    });
  });

  test("yesterday counts for the month alone, and last month for nothing", async () => {
    const timezone = FAR_APART.find((zone) => !dayOf(Date.now(), zone).endsWith("-01"));
    const tenant = await world.tenant(
      () => costing(1),
      withBudgets({ timezone, tenant: { dailyUsd: 1, monthlyUsd: 2 } }),
    );
    await ask(tenant);
    expect(await outcome(tenant)).toBe("tenant_daily_budget");
    await tenant.sql("update spending set day = day - 1");
    expect([await outcome(tenant), await outcome(tenant)]).toEqual(["completed", "tenant_monthly_budget"]);
    await tenant.sql("update spending set day = day - 31");
    expect(await outcome(tenant)).toBe("completed");
  });

  test.each(FAR_APART)("days are those of %s", async (timezone) => {
    const tenant = await world.tenant(() => costing(1), withBudgets({ timezone, user: { dailyUsd: 1 } }));
    const { createdAt, endedAt } = await ask(tenant);
    const [{ day }] = await tenant.sql("select day::text from spending where account = 'user:ana'");
    expect([createdAt, endedAt].map((at) => dayOf(Date.parse(at), timezone))).toContain(day);
    expect(await outcome(tenant)).toBe("user_daily_budget");
  });

  test("a call that fails or is cancelled counts, one that is refused does not, and no reservation stays", async () => {
    const half = { text: ["Half ", "way."] };
    const tenant = await world.tenant(
      sequence({ error: { status: 503 } }, { ...half, cut: { after: 1 } }, { ...half, stall: { after: 1 } }),
      all(withBudgets({ user: { dailyUsd: 1 } }), withAgent({ recovery: { retries: 0 } })),
    );
    const spent = async () => (await tenant.sql("select sum(usd) from spending where account = 'user:ana'"))[0].sum;
    expect((await ask(tenant)).costUsd).toBe(0);
    expect(await spent()).toBe(0);

    const failed = await ask(tenant);
    const { runId, events } = await (await tenant.session()).stream("Go.");
    await until(() => events.some(({ type }) => type === "text.delta"));
    const cancelled = await tenant.ana.post(`/runs/${runId}/cancel`);
    expect(Math.min(failed.costUsd, cancelled.costUsd)).toBeGreaterThan(0);
    expect(await spent()).toBeCloseTo(failed.costUsd + cancelled.costUsd, 12);

    await tenant.apply(withBudgets({ user: { dailyUsd: failed.costUsd + cancelled.costUsd / 2 } }));
    expect(await outcome(tenant)).toBe("user_daily_budget");
  });

  test("a call that a shutdown cuts off counts, and is no failure of the model's", async () => {
    const tenant = await world.tenant(
      sequence({ text: ["Half ", "way."], stall: { after: 1 } }, costing(1)),
      all(withBudgets({ user: { dailyUsd: 5 } }), withAgent({ recovery: { retries: 0 } })),
    );
    const { id } = await ask(tenant, "Go.", { background: true });
    await until(() => tenant.model.requests.length > 0);
    await world.restart();

    const { stopReason, costUsd } = await tenant.reaches(id);
    expect(stopReason).toBe("completed");
    expect(costUsd).toBeGreaterThan(1);
    const [{ sum }] = await tenant.sql("select sum(usd) from spending where account = 'user:ana'");
    expect(sum).toBeCloseTo(costUsd, 12);
    expect(await eventsOf(tenant, id, "text.reset")).toHaveLength(1);
  });

  test("a tier does not fall back to a model whose cost could not be counted", async () => {
    const tenant = await world.tenant(
      byModel({ reasoning: { error: { status: 401 } }, spare: { text: "Uncounted." } }),
      all(
        withModels({ reasoning: { fallback: "spare" }, spare: { price: undefined } }),
        withBudgets({ user: { dailyUsd: 1 } }),
      ),
    );
    expect(await ask(tenant, "Go.", { tier: "reasoning" })).toMatchObject({ problem: { code: "model_rejected" } });
  });

  /** Each step reserves a dollar, and none ends before every run has been let in or turned away. */
  async function expectThreeOfTen(scope, urls) {
    const gate = deferred();
    const tenant = await world.tenant(
      () => ({ text: "OK.", stall: { after: 0, until: gate.promise } }),
      all(withModels({ medium: { price: { input: 0, output: 2_000 } } }), withBudgets({ [scope]: { dailyUsd: 3 } })),
    );
    const users = Array.from({ length: 10 }, (_, index) => (scope === "user" ? "ana" : `user${index}`));
    const sessions = await Promise.all(users.map((user) => tenant.session(user)));
    const codes = [];
    const runs = sessions.map(async ({ runs }, index) => {
      const client = tenant.admin.as(users[index]).at(urls[index % urls.length]);
      codes.push((await client.post(runs, { input: "Go." })).problem?.code);
    });
    await until(() => codes.length + tenant.model.requests.length === 10);
    expect(codes).toEqual(Array(7).fill(`${scope}_daily_budget`));
    gate.resolve();
    await Promise.all(runs);
    expect(await outcome(tenant)).toBe("completed");
  }

  test.each(["user", "tenant"])("runs that start together cannot all slip under the %s's", (scope) =>
    expectThreeOfTen(scope, [world.url]),
  );

  test.runIf(onPostgres)("nor can runs in two processes", async () => {
    const urls = [world.url, (await world.spawn()).url];
    await expectThreeOfTen("user", urls);
    await expectThreeOfTen("tenant", urls);
  });
});

test("a limit that could not be enforced is refused, with the cause", async () => {
  const tenant = await world.tenant();
  const unpriced = withModels({ medium: { fallback: "spare" }, spare: { price: undefined } });
  const problems = (...changes) => configProblems(tenant, all(...changes));
  expect(await problems(unpriced, withBudgets({ tenant: { dailyUsd: 1 } }))).toEqual([
    expect.stringMatching(/^budgets: .*"spare" has no known price/),
  ]);
  expect(await problems(unpriced, withAgent({ limits: { byRole: { manager: { costUsd: 1 } } } }))).toEqual([
    expect.stringMatching(/^agents.support.limits.byRole.manager.costUsd: .*"spare" has no known price/),
  ]);
  expect(
    await problems(withAgent({ limits: { byRole: { gold: {} } } }), withBudgets({ user: { byRole: { gold: {} } } })),
  ).toEqual(Array(2).fill(expect.stringContaining('byRole.gold: names the role "gold"')));
  expect(await problems(withBudgets({ timezone: "Brasília" }))).toEqual([expect.stringMatching(/^budgets.timezone: /)]);
});

test("a price at which a cost would overflow is refused", async () => {
  const { apply } = await world.tenant();
  const absurd = (config) => Object.assign(config.models.medium.price, { input: 1e308 });
  await expect(apply(absurd)).rejects.toThrow("models.medium.price: must be at most");
});
