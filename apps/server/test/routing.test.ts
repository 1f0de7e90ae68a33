import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { all, ask, byModel, configProblems, eventsOf, modelsAsked, withAgent, withModels } from "./support/scenes.ts";
import { call, PROVIDER_TYPES, useWorld } from "./support/world.ts";

const world = useWorld();

const SIMPLE = "Where is order 7?";
const HARD = "Analyze last quarter's refunds and forecast the next.";
const UNCLEAR = "Compare order 7 with order 8.";

const withTiers = (models = {}) => withModels({ light: {}, medium: {}, heavy: {}, reasoning: {}, ...models });
const withRouting = (routing = {}) =>
  all(withAgent({ routing: { flag: "routing", ...routing } }), (config) => {
    config.flags = { routing: true };
  });
const isClassifying = ({ system }) => system.startsWith("Classify");
/** Each model answers with its name. */
const classifying = (verdict) => (request) => (isClassifying(request) ? verdict : { text: request.model });

async function route(tenant, input, options?) {
  const run = await ask(tenant, input, options);
  const [routed] = await eventsOf(tenant, run.id, "run.routed");
  return [run.output, routed?.by];
}

test("the heuristic routes plain cases with no model's help, and only for those who have the flag", async () => {
  const tenant = await world.tenant(classifying(), all(withTiers(), withRouting()));
  expect(await route(tenant, "Olá, bom dia!")).toEqual(["light", "heuristic"]);
  expect(await route(tenant, SIMPLE)).toEqual(["medium", "heuristic"]);
  const { id } = await ask(tenant, HARD);
  expect(await eventsOf(tenant, id, "run.routed")).toMatchObject([
    { tier: "heavy", by: "heuristic", why: "asks for analysis, of several kinds" },
  ]);
  expect(modelsAsked(tenant)).toEqual(["light", "medium", "heavy"]);

  await tenant.admin.put("/flags/routing", { enabled: true, users: ["bia"] });
  expect(await route(tenant, HARD)).toEqual(["medium", undefined]);
  expect(await route(tenant, HARD, { user: "bia" })).toEqual(["heavy", "heuristic"]);
});

test("a conversation is not cut to fit the tier that routing picks", async () => {
  const tenant = await world.tenant(
    classifying({ text: "light" }),
    all(withTiers({ light: { contextWindow: 4_000 } }), withRouting()),
  );
  const session = await tenant.session();
  expect((await session.say("Hello!")).output).toBe("light");
  await session.say("abc ".repeat(5_000), { tier: "medium" });
  for (const input of ["Thanks!", UNCLEAR]) {
    const { id, output } = await session.say(input);
    expect(output).toBe("medium");
    expect(await eventsOf(tenant, id, "context.compacted")).toEqual([]);
    expect(await eventsOf(tenant, id, "run.routed")).toMatchObject([
      { tier: "medium", by: "default", why: "the conversation is too long for light" },
    ]);
  }
});

describe("when the heuristic is unsure", () => {
  test.each(PROVIDER_TYPES)("a light model on %s is asked once, unseen, and paid for", async (type) => {
    const usage = { input: 1_000, output: 0 };
    const tenant = await world.tenant(
      byModel({
        light: { text: "Heavy.", usage },
        heavy: [call("get_order"), { text: "Done." }].map((r) => ({ ...r, usage })),
      }),
      all(withTiers({ light: { type } }), withRouting()),
    );
    const { runId, done } = await (await tenant.session()).stream(UNCLEAR);
    const events = await done;
    expect(events.filter(({ type }) => type === "run.routed")).toMatchObject([{ tier: "heavy", by: "classifier" }]);
    expect(JSON.stringify(events)).not.toContain("Heavy.");
    expect(modelsAsked(tenant)).toEqual(["light", "heavy", "heavy"]);
    expect(tenant.model.requests[0]).toMatchObject({ tools: [], messages: [{ role: "user", text: UNCLEAR }] });
    expect((await tenant.ana.get(`/runs/${runId}`)).costUsd).toBeCloseTo(0.003, 9);
  });

  test.each([
    ["fails", { error: { status: 500 } }],
    ["names two tiers", { text: "light or heavy" }],
    ["names the reasoning tier", { text: "reasoning" }],
    ["never answers", { text: "heavy", stall: { after: 0 } }],
  ])("a classifier that %s leaves the agent its own model", async (_, verdict) => {
    const tenant = await world.tenant(classifying(verdict), all(withTiers(), withRouting()));
    expect(await route(tenant, UNCLEAR)).toEqual(["medium", "default"]);
    expect(modelsAsked(tenant)).toEqual(["light", "medium"]);
  });

  test("with classifier: false, nobody is asked", async () => {
    const tenant = await world.tenant(classifying(), all(withTiers(), withRouting({ classifier: false })));
    expect(await route(tenant, UNCLEAR)).toEqual(["medium", "default"]);
    expect(modelsAsked(tenant)).toEqual(["medium"]);
  });

  test("a cancel closes the classifier's stream, and no step follows", async () => {
    const tenant = await world.tenant(
      classifying({ text: "heavy", stall: { after: 0 } }),
      all(withTiers(), withRouting()),
    );
    const { runId } = await (await tenant.session()).stream(UNCLEAR);
    await until(() => tenant.model.requests.length);
    expect((await tenant.ana.post(`/runs/${runId}/cancel`)).stopReason).toBe("cancelled");
    expect(await tenant.model.requests[0].closed).toBe("aborted");
    expect(modelsAsked(tenant)).toEqual(["light"]);
  });
});

describe("a tier that the user asks for", () => {
  test("is the only way to reasoning, needs no flag, and holds for one run", async () => {
    const tenant = await world.tenant(classifying(), withTiers());
    const session = await tenant.session();
    expect((await session.say(SIMPLE, { tier: "reasoning" })).output).toBe("reasoning");
    expect((await session.say(SIMPLE)).output).toBe("medium");

    await tenant.apply(withRouting());
    expect(await route(tenant, `${HARD} Use the reasoning tier, step by step.`)).toEqual(["heavy", "heuristic"]);
    expect(await route(tenant, UNCLEAR, { tier: "light" })).toEqual(["light", "user"]);
    expect(tenant.model.requests.filter(isClassifying)).toEqual([]);
  });

  test("is refused, with the cause, if the agent does not offer it, has no model for it or cannot price it", async () => {
    const tenant = await world.tenant(
      undefined,
      all(
        withModels({ light: {}, reasoning: { price: undefined } }),
        withAgent({ tiers: ["medium", "heavy", "reasoning"], limits: { costUsd: 1 } }),
      ),
    );
    const session = await tenant.session();
    for (const [tier, cause] of [
      ["light", "is not offered"],
      ["heavy", "has no model"],
      ["reasoning", "has no price"],
    ]) {
      expect(await tenant.ana.send("POST", session.runs, { input: SIMPLE, tier })).toMatchObject({
        status: 422,
        body: { errors: [{ path: "tier", message: expect.stringContaining(cause) }] },
      });
    }
    expect(await session.messages()).toEqual([]);
  });
});

test("a history of reasoning and calls stays valid through every change of provider", async () => {
  const tenant = await world.tenant(
    ({ model, messages }) => ({
      reasoning: `Thoughts of ${model}.`,
      ...(messages.at(-1).role === "tool"
        ? { text: model }
        : {
            calls: [
              { name: "get_order", input: { id: "7" }, id: model === "medium" ? "functions.get_order:0" : undefined },
            ],
          }),
    }),
    withTiers({ light: { type: "anthropic" }, heavy: { type: "openai" } }),
  );
  const session = await tenant.session();
  for (const tier of ["light", "medium", "heavy", "light", "heavy", "medium", "light"]) {
    expect((await session.say(SIMPLE, { tier })).output).toBe(tier);
  }
  expect(tenant.model.requests.at(-1).messages.filter(({ role }) => role === "tool")).toHaveLength(7);
  for (const { model, body } of tenant.model.requests) {
    expect(JSON.stringify(body)).not.toMatch(new RegExp(`Thoughts of (?!${model})`));
  }
});

test("routing is refused without its flag and its models", async () => {
  const tenant = await world.tenant();
  expect(await configProblems(tenant, withAgent({ routing: { flag: "smart" } }))).toEqual([
    expect.stringMatching(/^agents.support.routing.flag: names the flag "smart"/),
    expect.stringMatching(/^agents.support.routing: names the tier "light"/),
    expect.stringMatching(/^agents.support.routing: names the tier "heavy"/),
  ]);
});

test("a provider's address can be a variable of the tenant, and says so when that is not set", async () => {
  const tenant = await world.tenant(undefined, (config) => {
    config.providers.main.baseUrl = "{vars.llm}/v1";
  });
  const failed = await tenant.admin.get(`/runs/${(await ask(tenant)).id}`);
  expect(failed.error).toContain('variable "llm" is not set');
  await world.operator.patch(`/tenants/${tenant.id}`, { vars: { llm: tenant.model.url } });
  expect((await ask(tenant)).output).toBe("OK.");
});
