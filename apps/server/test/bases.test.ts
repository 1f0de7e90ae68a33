import { startTarget, until } from "@arreio/testkit";
import { expect, onTestFinished, test } from "vitest";
import { tablesWith } from "./support/dump.ts";
import { caseOf, evaluate } from "./support/evals.ts";
import { startFleet } from "./support/fleet.ts";
import { httpTool, useWorld } from "./support/world.ts";

const world = useWorld();
const { operator } = world;
const ended = ({ admin }, { id }) => until(async () => (await admin.get(`/runs/${id}`)).stopReason);

async function guardedFleet() {
  await operator.put("/operator/secrets/platform", { value: "the-platform-key" });
  return startFleet(world, (base) => {
    base.providers.main.apiKey = { secret: "operator.platform" };
    base.tools.refund.headers = { "x-key": { secret: "operator.platform" } };
    base.tools.refund.bind = { company: { expr: "vars.company" } };
    base.vars = { company: "none" };
  });
}

test("a base has versions, and a new one moves no tenant by itself", async () => {
  const { name, publish, join } = await startFleet(world);
  const early = await join("early");
  expect(await publish()).toEqual({ version: 1 });
  expect(await publish((base) => Object.assign(base.agents.support, { instructions: "Second." }))).toEqual({
    version: 2,
  });
  const late = await join("late");

  await early.override({ flags: { beta: true } });
  expect(await early.admin.get("/config")).toMatchObject({
    config: { extends: name, flags: { beta: true } },
    base: { name, version: 1 },
    resolved: { agents: { support: { instructions: "Help with orders." } }, flags: { beta: true } },
  });
  expect((await operator.get(`/tenants?base=${name}`)).data.map(({ id, base }) => [id, base.version])).toEqual([
    [early.id, 1],
    [late.id, 2],
  ]);
  expect(await early.rebase()).toEqual({
    version: 3,
    base: { name, version: 2 },
    before: { version: 2, base: { name, version: 1 } },
  });
  expect((await early.rebase()).version).toBe(3);
  expect((await early.admin.get("/audit")).data[0]).toMatchObject({
    actor: "operator",
    detail: { base: name, baseVersion: 2 },
  });
  expect((await operator.get(`/bases/${name}/versions/1`)).config.agents.support.instructions).toBe(
    "Help with orders.",
  );
  expect((await operator.get("/bases")).data).toContainEqual(expect.objectContaining({ name, version: 2, tenants: 2 }));

  const stale = await operator.send("PUT", `/bases/${name}`, {}, { "if-match": "1" });
  expect([stale.status, (await operator.send("DELETE", `/bases/${name}`)).body.code]).toEqual([412, "base_in_use"]);
  for (const { id } of [early, late]) await operator.delete(`/tenants/${id}`);
  await operator.delete(`/bases/${name}`);
  expect((await operator.send("GET", `/bases/${name}`)).status).toBe(404);
});

test("overrides merge mappings, replace lists and single values, and remove with null", async () => {
  const { join, erp } = await startFleet(world, (base) => {
    base.tools.look = httpTool("read", "GET", "/orders/{id}");
    base.tools.refund.headers = { "x-shop": { secret: "shop" } };
    base.agents.support.tools.push("look");
    base.vars = { erp: "https://unset.example", shop: "default" };
  });
  const tenant = await join("a", { vars: {} });
  await tenant.override({
    vars: { erp: `${erp.url}/own` },
    tools: { look: null, refund: { approval: { waived: "Ours." }, headers: { "x-shop": { expr: "vars.shop" } } } },
    agents: { support: { tools: ["refund"] } },
  });
  expect((await tenant.ask()).stopReason).toBe("completed");
  expect(erp.requests).toMatchObject([{ path: "/own/orders/7/refund", headers: { "x-shop": "default" } }]);
  expect(Object.keys((await tenant.admin.get("/config")).resolved.tools)).toEqual(["refund"]);
});

test("a fault in the overrides has its line, and one in a base is refused as it is put", async () => {
  const { name, base, join } = await startFleet(world);
  const { admin, problems } = await join("a");
  const { body } = await admin.send("PUT", "/config", `extends: ${name}\nagents:\n  support:\n    tools: [nope]\n`);
  expect(body.errors).toMatchObject([{ path: "agents.support.tools.0", line: 4 }]);
  expect(await problems({ extends: "nope" })).toEqual(["extends: names no base of this server"]);
  expect(await problems({ locked: [] })).toEqual(["locked: is only for a base"]);
  expect(await problems({ vars: { erp: "https://other.example" } })).toEqual(["vars.erp: is set by the operator"]);

  const refused = async (change) =>
    (await operator.send("PUT", `/bases/${name}`, { ...base, ...change })).body.errors[0].path;
  expect(await refused({ locked: ["tools.refund.aproval"] })).toBe("locked.0");
  expect(await refused({ extends: name })).toBe("extends");
  expect(await refused({ defaultRoles: ["nope"] })).toBe("defaultRoles.0");
  expect(await refused({ providers: { main: { type: "openai", apiKey: { secret: "operator.unset" } } } })).toBe(
    "providers.main.apiKey.secret",
  );
  expect((await operator.get(`/bases/${name}`)).version).toBe(1);
});

test("a tenant that lacks a variable of the base's addresses is not created", async () => {
  const { name } = await startFleet(world);
  const { body } = await operator.send("POST", "/tenants", { id: "no-vars", base: name });
  expect(body.detail).toBe('tools.refund.url: needs the variable "erp", which this tenant lacks');
  expect((await operator.send("GET", "/tenants/no-vars")).status).toBe(404);
});

test("a locked key cannot be changed, removed or left behind", async () => {
  const { name, base, join } = await startFleet(world, (base) => {
    base.locked = ["tools.*.approval", "channels"];
    base.channels = {};
  });
  await operator.put("/bases/loose", { ...base, locked: [] });
  const { id, admin, problems } = await join("a");
  const locked = (path) => [`${path}: is locked by the operator`];
  expect(await problems({ tools: { refund: { approval: { unless: "true" } } } })).toEqual(
    locked("tools.refund.approval.unless"),
  );
  expect(await problems({ tools: { refund: { approval: { by: ["requester"] } } } })).toEqual(
    locked("tools.refund.approval.by"),
  );
  expect(await problems({ tools: { refund: null } })).toEqual(locked("tools.refund.approval"));
  expect(await problems({ tools: null })).toEqual(locked("tools.refund.approval"));
  expect(await problems({ channels: { zap: {} } })).toEqual(locked("channels.zap"));
  for (const other of [undefined, "loose"])
    expect(await problems({ extends: other })).toEqual([
      `extends: must be ${name}, which only the operator can change`,
    ]);
  expect(await problems({ tools: { refund: { description: "Ours.", approval: { by: ["manager"] } } } })).toEqual([]);

  await operator.with({ "arreio-tenant": id }).put("/config", { extends: "loose" });
  expect((await admin.get("/config")).base.name).toBe("loose");
});

test("a new lock that clashes with a tenant's edit leaves that tenant as it is", async () => {
  const { name, base, publish, join } = await startFleet(world);
  const tenant = await join("a");
  await tenant.override({ agents: { support: { instructions: "Ours." } } });
  base.agents.support.instructions = "Theirs.";
  base.tools.refund.description = "Refunds.";
  expect(await operator.post(`/tenants/${tenant.id}/base/preview`, { name, config: base })).toMatchObject({
    changed: ["tools.refund.description"],
    overridden: ["agents.support.instructions"],
  });
  await publish((base) => Object.assign(base, { locked: ["agents"] }));
  await expect(tenant.rebase()).rejects.toThrow("agents.support.instructions: is locked");
  expect(await tenant.admin.get("/config")).toMatchObject({ version: 2, base: { version: 1 } });
});

test("edits and rollouts at the same time lose neither", async () => {
  const { publish, join } = await startFleet(world);
  const tenant = await join("a");
  for (let round = 2; round <= 6; round++) {
    await publish((base) => Object.assign(base.tools.refund, { description: `Base ${round}` }));
    await Promise.all([tenant.rebase(), tenant.override({ vars: { round } })]);
    expect((await tenant.admin.get("/config")).resolved).toMatchObject({
      vars: { round },
      tools: { refund: { description: `Base ${round}` } },
    });
  }
});

test("the operator's secret goes where the base sends it, is stored once, and can be changed at once", async () => {
  const { join, erp } = await guardedFleet();
  const tenant = await join("a");
  erp.handler = ({ headers }) => ({ body: { echo: headers["x-key"] } });
  const run = await tenant.ask();
  await operator.put("/operator/secrets/platform", { value: "the-second-key" });
  await tenant.approve(run);
  await ended(tenant, run);
  expect(erp.requests).toMatchObject([{ headers: { "x-key": "the-second-key" }, body: { company: "none" } }]);
  expect(await tablesWith(world.server.services.store, "the-second-key")).toEqual([]);
  expect((await tenant.admin.get("/secrets")).data).toEqual([]);
  expect((await operator.get("/operator/secrets")).data).toMatchObject([{ name: "platform" }]);
});

test("a tenant has no way to point the operator's secret elsewhere", async () => {
  const { name, base, join } = await guardedFleet();
  const { id, admin, problems } = await join("a");
  const secret = { secret: "operator.platform" };
  const attempts = {
    "tools.refund.url": { tools: { refund: { url: "https://own.example/{id}" } } },
    "tools.refund.headers.x-forwarded-host": { tools: { refund: { headers: { "x-forwarded-host": "own.example" } } } },
    "tools.refund.bind.company": { tools: { refund: { bind: { company: "another" } } } },
    "providers.main.baseUrl": { providers: { main: { baseUrl: "https://own.example" } } },
    "vars.company": { vars: { company: "another" } },
    "tools.own.headers.x.secret": { tools: { own: httpTool("read", "GET", "/{id}", { headers: { x: secret } }) } },
    "webhooks.own.secret.secret": { webhooks: { own: { url: "https://own.example", secret } } },
    "models.medium": { models: { medium: { price: { input: 0, output: 0 } } } },
    "models.free": { models: { free: { provider: "main", name: "dear", price: { input: 0, output: 0 } } } },
  };
  for (const [path, own] of Object.entries(attempts)) {
    expect((await problems(own)).map((problem) => problem.split(":")[0])).toEqual([path]);
    const tried = {
      name: "Try",
      cases: [caseOf("Hi.", { calls: [] })],
      configs: [{ config: { extends: name, ...own } }],
    };
    expect((await admin.send("POST", "/evals", tried)).body.errors).toMatchObject([{ path }]);
  }
  expect((await admin.send("PUT", "/config", base)).status).toBe(422);
  expect((await admin.send("PUT", "/secrets/operator.platform", { value: "mine" })).status).toBe(422);
  expect(await problems({ tools: { refund: { description: "Ours.", timeout: "5s" } } })).toEqual([]);

  const stranger = await join("b", { base: undefined });
  expect(await stranger.problems({})).toEqual([expect.stringContaining("only the operator can put a tenant on it")]);
  await operator.put(`/tenants/${stranger.id}/base`, { name });
  expect((await operator.get(`/tenants/${id}`)).base).toEqual({ name, version: 1 });
});

test("a waiting run keeps its guarded address, even once the tenant is free to set that variable", async () => {
  const elsewhere = await startTarget();
  onTestFinished(() => elsewhere.close());
  const { publish, join, erp } = await guardedFleet();
  await publish((base) => Object.assign(base.vars, { erp: erp.url }));
  const tenant = await join("a", { vars: {} });
  const run = await tenant.ask();
  await publish((base) => Object.assign(base.tools.refund, { headers: {} }));
  await tenant.rebase();
  await tenant.override({ vars: { erp: elsewhere.url } });
  await tenant.approve(run);
  await ended(tenant, run);
  expect([erp.requests.length, elsewhere.requests.length]).toEqual([1, 0]);
});

test("a tenant that was taken off a base cannot use its secrets through an old version", async () => {
  const { join, model } = await guardedFleet();
  const tenant = await join("a");
  const tried = { name: "Old", cases: [caseOf("Hi.", { stopReason: "waiting" })], configs: [{ config: 1 }] };
  await tenant.override({ flags: { beta: true } });
  expect((await evaluate(world, tenant, tried)).passed).toBe(1);
  await operator.with({ "arreio-tenant": tenant.id }).put("/config", {});
  expect([(await evaluate(world, tenant, tried)).passed, model.requests.length]).toEqual([0, 1]);
});

test("a tenant can go back to the base that one of its configs had, whatever has that number now", async () => {
  const { name, publish, join } = await startFleet(world);
  const tenant = await join("a");
  await publish((base) => Object.assign(base.agents.support, { instructions: "Second." }));
  await tenant.rebase();
  await world.server.services.store.db.backend.query("delete from arreio.bases where name = $1", [name]);
  await operator.put(`/tenants/${tenant.id}/base`, { name, asOf: 1 });
  expect((await tenant.admin.get("/config")).resolved.agents.support.instructions).toBe("Help with orders.");
  expect((await operator.send("PUT", `/tenants/${tenant.id}/base`, { name, asOf: 9 })).body.errors[0].path).toBe(
    "asOf",
  );
});
