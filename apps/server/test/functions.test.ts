import { afterEach, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { defineTool, ToolError } from "../src/index.ts";
import { startServer } from "../src/server.ts";
import { readSettings } from "../src/settings.ts";
import { ask, configProblems, eventsOf } from "./support/scenes.ts";
import { call, callThenTell, never, useWorld } from "./support/world.ts";

const world = useWorld({ ARREIO_LOG_LEVEL: "silent" }, { inProcess: false });

let behave = () => "fine";
let seen = [];
afterEach(() => {
  behave = () => "fine";
  seen = [];
});

function probe(name, effect, rest = {}) {
  return defineTool({
    name,
    description: `A ${effect} probe.`,
    effect,
    input: z.object({ id: z.string() }),
    run(input, context) {
      seen.push({ input, ...context });
      return behave(input, context);
    },
    ...rest,
  });
}

const order = z.object({
  id: z.string().describe("The order's number."),
  email: z.email().optional(),
  copies: z.int().min(1).default(1),
  code: z
    .string()
    .refine(async (code) => code !== "taken", "is taken")
    .optional(),
});
const TOOLS = [
  probe("look", "read", { input: order }),
  probe("browse", "read", { untrusted: true }),
  probe("hold", "reversible"),
  probe("renew", "reversible", { idempotent: true }),
  probe("pay", "irreversible"),
  probe("count", "reversible", { input: z.object({ id: z.string().transform(BigInt) }) }),
];

async function serve(tools) {
  await world.server?.close();
  world.server = await startServer({ ...readSettings(world.env), tools });
  world.url = world.server.url;
}
beforeAll(() => serve(TOOLS));

/** A tenant whose model calls `name`. With `keys`, the config has a `function` tool of that name. */
function calling(name, input?, keys?) {
  return world.tenant(callThenTell(call(name, input)), (config) => {
    if (keys) config.tools[name] = { type: "function", function: name, ...keys };
    config.agents.support.tools.push(name);
  });
}

async function outcome(name, input?, keys?) {
  const tenant = await calling(name, input, keys);
  const run = await tenant.reaches((await ask(tenant)).id);
  const [{ status, result }] = await eventsOf(tenant, run.id, "tool.finished");
  return { status, result, tenant, run };
}

describe("a tool of the operator's", () => {
  test("gets parsed arguments and who is calling, once an agent names it", async () => {
    behave = () => ({ at: new Date(0), total: 2n ** 64n, nothing: undefined });
    const { result, tenant, run } = await outcome("look");
    expect(result).toEqual({ at: "1970-01-01T00:00:00.000Z", total: "18446744073709551616" });
    expect(seen).toEqual([
      {
        input: { id: "7", copies: 1 },
        callId: (await eventsOf(tenant, run.id, "tool.started"))[0].callId,
        runId: run.id,
        sessionId: run.sessionId,
        tenant: { id: tenant.id, vars: { erp: tenant.erp.url } },
        user: { id: "ana", roles: ["customer"], attributes: {} },
        signal: expect.any(AbortSignal),
      },
    ]);
    expect(tenant.model.requests[0].tools).toEqual(["get_order", "refund", "look"]);
  });

  test.each([
    [{ id: 7 }, /id must be string/],
    [{ id: "7", other: 1 }, /additional properties/],
    [{ id: "7", email: "nobody" }, /email/],
    [{ id: "7", code: "taken" }, /code is taken/],
  ])("is not run with %j", async (input, problem) => {
    expect(await outcome("look", input)).toMatchObject({ status: "error", result: expect.stringMatching(problem) });
    expect(seen).toEqual([]);
  });

  test("takes a value whose pattern the gate cannot compile", async () => {
    expect((await outcome("look", { id: "7", email: "ana@example.com" })).status).toBe("ok");
  });

  test("cannot change the rights that the gate reads", async () => {
    behave = (_, { user }) => user.roles.push("admin");
    const tenant = await calling("look");
    await ask(tenant);
    await ask(tenant);
    expect(seen.map(({ user }) => user.roles.length)).toEqual([2, 2]);
  });

  test("waits for an admin if it is irreversible and the config says nothing", async () => {
    const tenant = await calling("pay");
    const run = await ask(tenant);
    const [asked] = await tenant.pending();
    expect([run.status, asked.by, seen]).toEqual(["waiting", [], []]);
    await tenant.decide(asked.id);
    await tenant.reaches(run.id);
    expect(seen).toHaveLength(1);
  });

  test("marked untrusted tightens the gate, whatever the tenant says", async () => {
    const tenant = await calling("browse", undefined, { untrusted: false });
    const session = await tenant.session();
    await session.say("Browse.");
    tenant.model.script = callThenTell(call("refund"));
    expect((await session.say("Refund.")).status).toBe("waiting");
  });
});

describe("a tenant's rules for a function", () => {
  test("hold as for any tool", async () => {
    const keys = { approval: { waived: "A test." }, bind: { id: { expr: "user.id" } }, once: "input.id" };
    const { status, tenant } = await outcome("pay", {}, keys);
    expect([status, await tenant.calls((await ask(tenant)).id)]).toEqual(["ok", [["pay", "denied"]]]);
    expect(seen.map(({ input }) => input)).toEqual([{ id: "ana" }]);
  });

  test("cannot change what it does, or name one that is not there", async () => {
    const tenant = await world.tenant();
    const problems = (keys) => configProblems(tenant, ({ tools }) => (tools.mine = { type: "function", ...keys }));
    expect(await problems({ function: "pay", effect: "read", idempotent: true })).toEqual([
      "tools.mine.effect: is not a known key",
      "tools.mine.idempotent: is not a known key",
    ]);
    expect(await problems({ function: "steal" })).toEqual([
      'tools.mine.function: names "steal", which is not among the tools in ARREIO_TOOLS',
    ]);
  });

  test("cannot bind an argument that the function would drop", async () => {
    const mine = { type: "function", function: "hold", bind: { ID: { expr: "user.id" } } };
    expect(await configProblems(await world.tenant(), ({ tools }) => (tools.mine = mine))).toEqual([
      "tools.mine.bind.ID: is not an argument of hold",
    ]);
  });
});

describe("a function that fails", () => {
  test("with a ToolError did nothing, and the model reads why", async () => {
    behave = () => Promise.reject(new ToolError("There is no such order."));
    expect(await outcome("hold")).toMatchObject({ status: "error", result: "There is no such order." });
    expect(seen).toHaveLength(1);
  });

  test("with a passing ToolError is tried again under the same id", async () => {
    behave = () => (seen.length === 1 ? Promise.reject(new ToolError("Busy.", { retry: true })) : "held");
    expect(await outcome("hold")).toMatchObject({ status: "ok", result: "held" });
    expect(seen.map(({ callId }) => callId)).toEqual([seen[0].callId, seen[0].callId]);
  });

  test("otherwise may have acted, so it is not repeated, and its error stays with the operator", async () => {
    behave = () => {
      throw new Error("password authentication failed for erp_internal");
    };
    const { status, tenant, run } = await outcome("hold");
    expect([status, seen.length]).toEqual(["unknown", 1]);
    expect(JSON.stringify([await tenant.events(run.id), tenant.model.requests])).not.toContain("erp_internal");
  });

  test("to parse its arguments never ran, so it is not lost", async () => {
    const { status, result } = await outcome("count", { id: "seven" });
    expect([status, result, seen]).toEqual(["error", "Invalid arguments: the tool could not read them.", []]);
  });

  test("is repeated if it is idempotent", async () => {
    behave = () => (seen.length === 1 ? Promise.reject(new Error("reset")) : "renewed");
    expect(await outcome("renew")).toMatchObject({ status: "ok", result: "renewed" });
  });

  test("to return, and ignores its signal, does not hold the run", async () => {
    behave = never;
    expect((await outcome("hold", undefined, { timeout: "100ms" })).status).toBe("unknown");
    expect(seen[0].signal.aborted).toBe(true);
  });

  test.each([
    ["look", "error"],
    ["hold", "ok"],
  ])("to give usable JSON makes %s end as %s", async (name, status) => {
    const circle = {};
    behave = () => Object.assign(circle, { circle });
    expect(await outcome(name)).toMatchObject({ status, result: expect.stringContaining("cannot be written as JSON") });
    behave = () => "x".repeat(5 * 2 ** 20);
    expect(await outcome(name)).toMatchObject({ status, result: expect.stringContaining("limit of 5 MB") });
    behave = () => JSON.parse("[".repeat(65) + "]".repeat(65));
    expect(await outcome(name)).toMatchObject({ status, result: expect.stringContaining("64 levels deep") });
  });
});

test("a stored config outlives a change in the operator's tools, and fails closed", async () => {
  const [changed, gone, preset] = [
    await calling("look", undefined, {}),
    await calling("hold", undefined, {}),
    await calling("renew"),
  ];
  await serve([probe("look", "irreversible")]);
  expect((await ask(changed)).status).toBe("waiting");

  const run = await ask(gone);
  await gone.decide((await gone.pending())[0].id);
  expect((await gone.reaches(run.id)).output).toContain("no longer has this tool");

  expect(await preset.calls((await ask(preset)).id)).toEqual([["renew", "denied"]]);
  expect(seen).toEqual([]);
});

test.each([
  [{ effect: "write" }, /^The tool look cannot be defined: effect /],
  [{ name: "look up" }, /name /],
  [{ run: undefined }, /run must be a function/],
  [{ execute() {} }, /execute is not a known key/],
  [{ input: { type: "object" } }, /input must be a z.object\(\)/],
  [{ input: z.string() }, /input.* must .*object/],
  [{ input: z.object({ at: z.date() }) }, /input cannot be shown to a model: Date/],
])("defineTool refuses a faulty definition (%#)", (change, problem) => {
  expect(() => probe("look", "read", change)).toThrow(problem);
});
