import { describe, expect, test } from "vitest";
import { flowTenant, step } from "./support/flows.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { rowsOf } from "./support/release.ts";
import { all, ask } from "./support/scenes.ts";
import { call, calls, callThenTell, useWorld, withTool } from "./support/world.ts";

const world = useWorld();

const LOOKUP = { tool: "get_order", input: { id: { expr: "input.id" } } };
const refund = (keys) => withTool("refund", keys);

/** What would change under the tenant's config after `change`, which is not applied. */
async function changes(tenant, change = () => {}) {
  const config = structuredClone(tenant.config);
  change(config, tenant.model);
  const found = await tenant.admin.post("/replay", { config });
  expect(found.mismatches).toEqual([]);
  expect(found.calls).toBeGreaterThan(0);
  return found.changes.map(
    ({ tool, input, before, after }) =>
      `${tool} ${input.id}: ${before.verdict} > ${after.verdict} (${after.by ?? after.rule})`,
  );
}

async function recorded(reply, adjust?) {
  const tenant = await world.tenant(callThenTell(reply), adjust);
  tenant.erp.handler = ({ path }) => ({ body: { total: Number(path.split("/")[2]) } });
  await ask(tenant);
  expect(await changes(tenant)).toEqual([]);
  return tenant;
}

test("it calls no model and no tool, and writes nothing", async () => {
  const mcp = await startMcp();
  const made = calls(["refund", "7"], ["get_order", "7"], ["crm__contacts_remove", "7"]);
  const tenant = await recorded(made, all(refund({ lookup: LOOKUP }), withMcp({ url: mcp.url })));
  const traffic = async () => [
    tenant.model.requests.length,
    tenant.erp.requests.length,
    mcp.requests.length,
    await rowsOf(tenant),
  ];
  const before = await traffic();
  const stricter = all(
    withTool("get_order", { lookup: { ...LOOKUP, tool: "crm__find" } }),
    refund({ lookup: undefined }),
    withTool("crm", { approval: { by: ["manager"] } }),
  );
  expect(await changes(tenant, stricter)).toEqual([
    "get_order 7: allowed > unknown (lookup)",
    "crm__contacts_remove 7: allowed > approval (manager)",
  ]);
  expect(await traffic()).toEqual(before);
});

describe("a call is judged again", () => {
  test("by the facts that were looked up then", async () => {
    const rules = (allow, unless, by = ["manager"]) =>
      refund({
        lookup: LOOKUP,
        allow: `lookup.total < ${allow}`,
        approval: { by, unless: `lookup.total < ${unless}` },
      });
    const tenant = await recorded(calls(["refund", "900"], ["refund", "50"], ["refund", "200"]), rules(500, 100));
    expect(await changes(tenant, rules(1_000, 1_000))).toEqual([
      "refund 900: denied > allowed (approval.unless)",
      "refund 200: approval > allowed (approval.unless)",
    ]);
    expect(await changes(tenant, rules(100, 10))).toEqual([
      "refund 50: allowed > approval (manager)",
      "refund 200: approval > denied (allow)",
    ]);
    expect(await changes(tenant, rules(500, 100, ["requester"]))).toEqual([
      "refund 200: approval > approval (requester)",
    ]);
  });

  test("by the rules of its lookup's own tool", async () => {
    const tenant = await recorded(call("refund"), refund({ lookup: LOOKUP }));
    expect(await changes(tenant, withTool("get_order", { allow: 'input.id != "7"' }))).toEqual([
      "refund 7: allowed > denied (lookup)",
    ]);
  });

  test("by roles, agents and flags, whichever way they change", async () => {
    const tenant = await recorded(
      calls(["get_order", "7"], ["refund", "7"]),
      (config) => (config.roles.customer.tools = ["get_order"]),
    );
    expect(await changes(tenant, (config) => (config.defaultRoles = ["manager"]))).toEqual([
      "refund 7: denied > allowed (approval.waived)",
    ]);
    expect(await changes(tenant, (config) => (config.agents.support.tools = []))).toEqual([
      "get_order 7: allowed > denied (agent)",
    ]);
    const flagged = all(withTool("get_order", { flag: "off" }), (config) => (config.flags = { off: false }));
    expect(await changes(tenant, flagged)).toEqual(["get_order 7: allowed > denied (flag)"]);
  });

  test("but not for what has changed outside the config", async () => {
    const tenant = await world.tenant(callThenTell(call("refund")), refund({ allow: "user.attributes.vip" }));
    await tenant.admin.put("/users/ana", { attributes: { vip: true } });
    await ask(tenant);
    await tenant.admin.put("/users/ana", { attributes: { vip: false }, roles: [] });
    expect(tenant.posts()).toHaveLength(1);
    expect(await changes(tenant)).toEqual([]);
  });

  test("with text from outside as the other config would count it", async () => {
    const made = calls(["get_order", "7"], ["refund", "7"]);
    const untrusted = (untrusted) => withTool("get_order", { untrusted });
    expect(await changes(await recorded(made), untrusted(true))).toEqual(["refund 7: allowed > approval ()"]);
    expect(await changes(await recorded(made, untrusted(true)), untrusted(false))).toEqual([
      "refund 7: approval > allowed (approval.waived)",
    ]);
  });

  test("with the text from outside that a fork began with", async () => {
    const script = (request) => callThenTell(call(request.messages.length < 3 ? "get_order" : "refund"))(request);
    const tenant = await world.tenant(script, withTool("get_order", { untrusted: true }));
    const { id: afterRun, sessionId } = await ask(tenant);
    const fork = await tenant.ana.post(`/sessions/${sessionId}/fork`, { afterRun });
    expect((await tenant.ana.post(`/sessions/${fork.id}/runs`, { input: "Refund." })).status).toBe("waiting");
    expect(await changes(tenant)).toEqual([]);
  });

  test("and a repeat stays refused for as long as its once stays", async () => {
    const tenant = await recorded(calls(["refund", "7"], ["refund", "7"]), refund({ once: "input.id" }));
    expect(await changes(tenant, refund({ approval: { by: ["manager"] } }))).toEqual([
      "refund 7: allowed > approval (manager)",
    ]);
    expect(await changes(tenant, refund({ once: undefined }))).toEqual([
      "refund 7: denied > allowed (approval.waived)",
    ]);
  });

  test("as code made it, where nothing can wait and a refused read brings no text", async () => {
    const code = 'for (const id of ["7", "9"]) await tools.get_order({ id }).catch(() => {})';
    const withCode = (keys) =>
      all(withTool("get_order", keys), (config) => config.agents.support.tools.push("run_code"));
    const made = { calls: [...call("run_code", { code }).calls, ...call("refund").calls] };
    const tenant = await recorded(made, withCode({ allow: 'input.id == "7"' }));
    expect(await changes(tenant, withTool("get_order", { approval: { by: [] } }))).toEqual([
      "get_order 7: allowed > denied (approval)",
    ]);
    await recorded(made, withCode({ allow: "false", untrusted: true }));
  });

  test("inside a flow and its undo", async () => {
    const tenant = await flowTenant(world, [step("hold"), { wait: { for: "1s" } }, { fail: "No room." }]);
    const { id } = await tenant.reaches((await ask(tenant)).id);
    expect(await changes(tenant)).toEqual([]);
    expect(await changes(tenant, (config) => (config.roles.customer.tools = ["book", "hold"]))).toEqual([
      "release 7: allowed > denied (role)",
    ]);
    expect(await tenant.admin.post("/replay", { runId: id, config: 1 })).toMatchObject({ runs: 3, calls: 3 });
  });
});

test("a journal that was changed no longer matches, and says how", async () => {
  const tenant = await world.tenant();
  const [kept, changed] = [await ask(tenant, "Keep."), await ask(tenant, "Change.")];
  await tenant.sql("update events set body = replace(body::text, 'Change.', 'Other.')::json");
  const problem = expect.stringContaining("messages differ");
  expect(await tenant.admin.post("/replay", {})).toMatchObject({
    requests: 2,
    mismatches: [{ runId: changed.id, step: 1, problem }],
  });
  expect(await tenant.admin.get(`/runs/${changed.id}/steps/1/request`)).toMatchObject({ exact: false, problem });
  expect(await tenant.admin.post("/replay", { runId: kept.id })).toMatchObject({ requests: 1, mismatches: [] });
});

test("bad input is refused with its cause", async () => {
  const [tenant, other] = [await world.tenant(), await world.tenant()];
  const answer = async (body, client = tenant.admin) => (await client.send("POST", "/replay", body)).body;
  expect(await answer({ config: 9 })).toMatchObject({ errors: [{ path: "config" }] });
  expect(await answer({ config: { tools: 1 } })).toMatchObject({ code: "invalid_config", errors: [{ path: "tools" }] });
  expect(await answer({ cursor: "x" })).toMatchObject({ status: 422 });
  expect(await answer({ runId: (await ask(other)).id })).toMatchObject({ status: 404 });
  expect(await answer({}, tenant.ana)).toMatchObject({ status: 403 });
});

test("a filter beside one run is refused, and not ignored", async () => {
  const { admin } = await world.tenant();
  const { body } = await admin.send("POST", "/replay", { runId: crypto.randomUUID(), user: "ana" });
  expect(body.errors).toEqual([{ path: "user", message: "cannot stand beside runId" }]);
});
