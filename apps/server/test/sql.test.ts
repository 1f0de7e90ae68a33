import { startDatabaseServer } from "@arreio/testkit";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ask, configProblems, eventsOf } from "./support/scenes.ts";
import { call, callThenTell, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
let source;
beforeAll(async () => {
  source = await startDatabaseServer(`
    create schema sales;
    create table sales.products as values ('Saddle', 890), ('Bridle', 120);
    create table sales.orders (customer, total) as values ('ana', 10), ('bia', 20)`);
});
afterAll(() => source.close());

async function withWarehouse(first, keys = {}) {
  const tenant = await world.tenant(callThenTell(first), (config) => {
    const tables = { manager: ["sales.*"], customer: ["sales.products"] };
    config.tools.warehouse = {
      type: "sql",
      description: "Sales.",
      connection: { secret: "db" },
      tables,
      timeout: "1m",
      ...keys,
    };
    config.agents.support.tools.push("warehouse", "run_code", "publish_artifact");
  });
  await tenant.admin.put("/secrets/db", { value: source.url.replace("@", ":the-passw0rd@") });
  await tenant.manager();
  return tenant;
}
const ORDERS = { query: "select sum(total) from sales.orders" };
const NO_TABLE = "There is no table sales.orders that you may read";

test("each user reads the tables of their own roles", async () => {
  const tenant = await withWarehouse(call("warehouse", ORDERS));
  const run = await ask(tenant, "Go.", { user: "maria" });
  expect(JSON.parse(run.output)).toEqual({ columns: ["sum"], rows: [[30]], truncated: false });
  expect((await ask(tenant)).output).toContain(NO_TABLE);
  expect(JSON.stringify([tenant.model.requests, await tenant.events(run.id)])).not.toContain("the-passw0rd");
});

test("a table that is taken away while a run waits is gone for that run", async () => {
  const tenant = await withWarehouse(call("warehouse", ORDERS), { approval: { by: ["admin"] } });
  const run = await ask(tenant, "Go.", { user: "maria" });
  await tenant.apply(withTool("warehouse", { tables: { manager: ["sales.products"] } }));
  await tenant.decide((await tenant.pending())[0].id);
  expect((await tenant.reaches(run.id)).output).toContain(NO_TABLE);
});

test("a bound query is the same for any arguments, and can hold the user's id", async () => {
  const bind = { query: "select total from sales.orders where customer = $1", params: { expr: "[user.id]" } };
  const tenant = await withWarehouse(call("warehouse", ORDERS), { bind, tables: { customer: ["sales.orders"] } });
  expect(JSON.parse((await ask(tenant)).output).rows).toEqual([[10]]);
});

test("a model's mistakes never take the tool away", async () => {
  const tenant = await withWarehouse(call("warehouse", { query: "select nothing from sales.products" }));
  for (let turn = 0; turn < 12; turn++) {
    const run = await ask(tenant);
    expect(run.output).toContain('column "nothing" does not exist');
    expect(await eventsOf(tenant, run.id, "recovery.attempted")).toEqual([]);
  }
});

test("code reads with its user's rights", async () => {
  const code = `(await tools.warehouse(${JSON.stringify(ORDERS)})).rows[0][0] * 2`;
  const tenant = await withWarehouse(call("run_code", { code }));
  expect((await ask(tenant, "Go.", { user: "maria" })).output).toContain("60");
  expect((await ask(tenant)).output).toContain(NO_TABLE);
});

test("an artifact's query has its parameters bound, and its viewer's rights", async () => {
  const input = { query: "select total from sales.orders where customer = $1", params: [{ $param: "who" }] };
  const queries = { of: { tool: "warehouse", input, params: { who: { type: "string", default: "ana" } } } };
  const tenant = await withWarehouse(call("publish_artifact", { title: "Orders", html: "<p>", queries }));
  const { id } = JSON.parse((await ask(tenant, "Go.", { user: "maria" })).output);
  const maria = tenant.admin.as("maria");
  await maria.put(`/artifacts/${id}/sharing`, { roles: ["customer"] });

  const path = `/artifacts/${id}/queries/of`;
  expect((await maria.post(path, { params: { who: "bia" } })).result.rows).toEqual([[20]]);
  expect((await maria.post(path, { params: { who: "' or true --" } })).result.rows).toEqual([]);
  expect((await tenant.ana.send("POST", path, {})).body.detail).toContain(NO_TABLE);
});

test("a connection that is missing or malformed is named, and never quoted", async () => {
  const tenant = await withWarehouse(call("warehouse", { query: "select 1" }), { connection: { secret: "other" } });
  expect((await ask(tenant)).output).toContain('"other" is not set');
  await tenant.admin.put("/secrets/other", { value: "host=db password=the-passw0rd" });
  expect((await ask(tenant)).output).toMatch(/connection must be a URL such as postgres:\S+$/);
});

test("a config's faults are named", async () => {
  const tenant = await withWarehouse(call("warehouse", ORDERS));
  const problems = (keys) => configProblems(tenant, withTool("warehouse", keys));
  expect(await problems({ tables: { nobody: ["sales.*"] } })).toEqual([
    'tools.warehouse.tables.nobody: names the role "nobody", which is not defined',
  ]);
  expect(await problems({ effect: "reversible" })).toEqual([expect.stringContaining("a sql tool cannot write")]);
});
