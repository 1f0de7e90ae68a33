import { everyStep, gate, MAX_WAYS, namedBy, newRun, toolSet, withMembers } from "@arreio/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Configs } from "../src/config/configs.ts";
import { asDocument } from "../src/config/document.ts";
import { actionMapOf } from "../src/config/map.ts";
import { loadToolbox } from "../src/tools/load.ts";
import { step, withFlow } from "./support/flows.ts";
import { all, ask } from "./support/scenes.ts";
import { httpTool, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const configs = new Configs(await loadToolbox(undefined), () => 0, { endpoint: {}, name: "any" });

function compile(written) {
  const document = asDocument(written);
  configs.check(document);
  return configs.compile(0, document.value);
}
const mapOf = (written) => actionMapOf(compile(written), written);
const flow = (...steps) => ({ type: "flow", description: "A flow.", steps });
const callOf = (call) => ({ call, input: { id: "7" } });
const agent = (tools) => ({ instructions: "Help.", tools });

const TOOLS = {
  hold: httpTool("reversible", "POST", "/hold", { undo: { tool: "release", input: { id: "7" } } }),
  release: httpTool("reversible", "POST", "/release", { flag: "a" }),
  pay: httpTool("irreversible", "POST", "/pay"),
  inner: flow(callOf("pay"), callOf("crm__merge")),
  outer: flow(callOf("hold"), { if: "true", do: [{ call: "inner" }] }),
  ask_two: { type: "delegate", description: "Asks.", agent: "two" },
  crm: {
    type: "mcp",
    description: "CRM.",
    url: "{vars.crm}/mcp",
    approval: { by: [] },
    flag: "b",
    tools: { merge: { flag: "a" } },
  },
};
const NAMES = [...Object.keys(TOOLS), "crm__merge", "remember"];

/** The tools that the real gate lets this user's runs come to. */
function reachedThroughGate(written, roles, flagsOn) {
  const config = withMembers(compile(written), [
    { group: "crm", name: "other", description: "", input: { type: "object" } },
  ]);
  const flags = new Map(["a", "b"].map((flag) => [flag, { enabled: flagsOn.includes(flag) }]));
  const reached = new Set();
  for (const agent of config.agents.keys()) {
    const present = { config, flags, vars: {}, user: { id: "u", roles, attributes: {} }, session: { id: "s", agent } };
    const attempt = (kind, tool, tools = [tool]) => {
      const run = { ...newRun({ runId: "r", kind, agent, user: "u", text: "", at: 0 }), tools };
      const { type, rule } = gate(config, present, run, { id: "c", tool, input: {} });
      if (type === "refused" && rule !== "schema") return;
      reached.add(tool === "crm__other" ? "crm__*" : tool);
      const { steps = [], undo } = config.tools.get(tool);
      for (const [{ call }] of everyStep(steps)) if (call) attempt("flow", call);
      if (undo) attempt("undo", undo.tool);
    };
    const { tools } = toolSet(present, namedBy(config, agent));
    const offered = [...tools, ...toolSet(present, tools.includes("crm") ? ["crm__merge", "crm__other"] : []).tools];
    for (const tool of config.tools.keys()) if (tool !== "crm") attempt("agent", tool, offered);
  }
  return [...reached].sort();
}

test("the map gives a user just the actions that the gate does", () => {
  const role = fc.record({
    agents: fc.subarray(["one", "two"]),
    tools: fc.oneof({ weight: 5, arbitrary: fc.subarray(NAMES) }, fc.constant(["*"])),
  });
  const written = fc.record({
    tools: fc.constant(TOOLS),
    flags: fc.record({ a: fc.boolean(), b: fc.boolean() }),
    agents: fc.record({ one: fc.subarray(NAMES).map(agent), two: fc.subarray(NAMES).map(agent) }),
    roles: fc.record({ x: role, y: role, z: role, admin: role }, { requiredKeys: ["x", "y", "z"] }),
  });
  let byCombination = 0;
  fc.assert(
    fc.property(written, fc.subarray(["x", "y", "z", "admin"]), fc.subarray(["a", "b"]), (written, held, on) => {
      const holdsAny = (roles) => roles.some((role) => held.includes(role));
      const isOpen = ({ roles, combined, flags }) =>
        flags.every((flag) => on.includes(flag)) &&
        (holdsAny(roles) || (combined.length > 0 && combined.every(holdsAny)));
      const open = mapOf(written).actions.filter(({ ways }) => ways.some(isOpen));
      byCombination += open.filter(({ ways }) => !ways.some(({ roles }) => holdsAny(roles))).length;
      expect(open.map(({ tool }) => tool).sort()).toEqual(reachedThroughGate(written, held, on));
    }),
    { seed: 9, numRuns: 150 },
  );
  expect(byCombination).toBeGreaterThan(0);
});

test("it follows intents, flows, undos, specialists and schedules", () => {
  const { actions, unstated } = mapOf({
    tools: { ...TOOLS, pass: flow({ handoff: "one" }) },
    flags: { a: true, b: false },
    agents: { front: agent(["pass"]), one: agent(["ask_two"]), two: { instructions: "Pick.", intents: ["outer"] } },
    roles: { guest: { agents: ["*"] }, booker: { tools: ["*"] } },
    schedules: { nightly: { cron: "0 3 * * *", agent: "front", user: "bot", input: "Go." } },
  });
  const links = [
    { kind: "intent", tool: "outer" },
    { kind: "flow", tool: "hold" },
    { kind: "undo", tool: "release" },
  ];
  expect(actions.find(({ tool }) => tool === "release")).toMatchObject({
    ways: [{ agent: "two", links, roles: ["admin"], combined: [["guest"], ["booker"]], flags: ["a"] }],
    entrances: [
      { kind: "schedule", name: "nightly", user: "bot", to: "front" },
      { kind: "handoff", name: "pass", from: "front", to: "one" },
      { kind: "delegate", name: "ask_two", from: "one", to: "two" },
    ],
  });
  expect(actions.find(({ tool }) => tool === "crm__*").ways).toEqual([]);
  expect(actions.map(({ tool }) => tool)).not.toContain("remember");
  expect(unstated).toEqual(["pay", "crm__merge", "crm__*"]);
});

test("it stops where flows can nest no deeper, and says when there are too many ways", () => {
  const layered = (width) => {
    const layer = (depth) => Array.from({ length: width }, (_, index) => `f${depth}_${index}`);
    const below = (depth) => (depth < 3 ? layer(depth + 1).map((call) => ({ call })) : [callOf("pay")]);
    const flows = [0, 1, 2, 3].flatMap((depth) => layer(depth).map((name) => [name, flow(...below(depth))]));
    return mapOf({ tools: { pay: TOOLS.pay, ...Object.fromEntries(flows) }, agents: { one: agent(layer(0)) } });
  };
  const { actions, complete } = layered(1);
  expect([complete, ...actions.map(({ ways }) => ways.length)]).toEqual([true, 0, 1, 1, 1, 0]);
  expect(layered(Math.ceil(Math.cbrt(MAX_WAYS))).complete).toBe(false);
});

test("every type of tool can state the cost of a mistake", () => {
  const own = {
    ...TOOLS,
    to_two: { type: "handoff", description: "Passes.", agent: "two" },
    click: { type: "client", description: "Clicks.", effect: "reversible" },
    code: { type: "code" },
  };
  const tools = Object.fromEntries(Object.entries(own).map(([name, tool]) => [name, { ...tool, costOfMistake: name }]));
  tools.crm.tools = {
    merge: {},
    drop: { costOfMistake: "crm__drop" },
    tag: { effect: "reversible" },
    find: { effect: "read" },
  };
  const { actions, reads } = mapOf({ tools, flags: { a: true, b: true }, agents: { two: agent([]) } });
  const unlike = actions.filter(({ tool, costOfMistake }) => tool !== costOfMistake);
  expect(unlike.map(({ tool, costOfMistake }) => [tool, costOfMistake])).toEqual([
    ["crm__merge", "crm"],
    ["crm__*", "crm"],
    ["crm__tag", undefined],
  ]);
  expect(reads).toEqual(["crm__find"]);
});

test("a server maps any version, and the cost of a mistake changes no request", async () => {
  const tenant = await world.tenant();
  const hashOf = async () => (await tenant.admin.get(`/runs/${(await ask(tenant)).id}/trace`)).entries[0].hash;
  const hash = await hashOf();
  await tenant.apply(withTool("refund", { costOfMistake: "Money is lost." }));
  expect(await hashOf()).toBe(hash);
  expect(tenant.model.requests[1].body).toEqual(tenant.model.requests[0].body);

  const approval = { by: ["manager"], unless: "true", timeout: "1h", whenUntrusted: { waived: "Small." } };
  await tenant.apply(all(withFlow([step("hold"), step("charge")]), withTool("charge", { approval, once: "input.id" })));
  const present = await tenant.admin.get("/config/map");
  expect(present).toMatchObject({ version: 3, unstated: ["charge"], reads: ["get_order"] });
  expect(present.actions.slice(0, 3).map(({ tool, gate, undo }) => [tool, gate, undo])).toEqual([
    ["refund", { waived: "A test.", whenUntrusted: { by: [] } }, undefined],
    [
      "charge",
      {
        approval: { by: ["manager"], unless: "true", timeoutMs: 3_600_000 },
        once: "input.id",
        whenUntrusted: { waived: "Small." },
      },
      undefined,
    ],
    ["hold", {}, "release"],
  ]);
  expect(await tenant.admin.get("/config/map?version=1")).toMatchObject({ version: 1, unstated: ["refund"] });
  expect((await tenant.admin.send("GET", "/config/map?version=4")).status).toBe(404);
  expect((await tenant.ana.send("GET", "/config/map")).status).toBe(403);
});
