import { sequence } from "@arreio/testkit";
import { expect, test } from "vitest";
import { BASIC, CLIENT, requireTokens } from "./support/client-credentials.ts";
import { all, ask } from "./support/scenes.ts";
import { call, callThenTell, useWorld, withTool } from "./support/world.ts";

const world = useWorld();

const oauth = {
  tokenUrl: "{vars.erp}/token",
  clientId: { secret: "shop_app_client_id" },
  clientSecret: { secret: "shop_app_client_secret" },
};
const withOAuth = (refund = {}) =>
  all(withTool("get_order", { oauth, show: true }), withTool("refund", { oauth, show: true, ...refund }));
const REFUND = "/orders/7/refund";

test("a refund that meets a 401 is sent once, and the next one gets a fresh token", async () => {
  const tenant = await world.tenant(callThenTell(call("refund")), withOAuth());
  const { revoke } = await requireTokens(tenant);
  await ask(tenant);
  revoke();

  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "error"]]);
  expect(tenant.posts()).toEqual(["/token", REFUND, REFUND]);
  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "ok"]]);
  expect(tenant.posts().slice(3)).toEqual(["/token", REFUND]);
});

test("an idempotent one is sent again under its key, with a fresh token", async () => {
  const tenant = await world.tenant(callThenTell(call("refund")), withOAuth({ idempotent: true }));
  const { revoke } = await requireTokens(tenant);
  await ask(tenant);
  revoke();

  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "ok"]]);
  const [refused, token, repeated] = tenant.erp.requests.slice(2);
  expect([refused.path, token.path, repeated.path]).toEqual([REFUND, "/token", REFUND]);
  expect(repeated.headers["idempotency-key"]).toBe(refused.headers["idempotency-key"]);
});

test("a request for a token that breaks off leaves no doubt about the refund", async () => {
  const tenant = await world.tenant(callThenTell(call("refund")), withOAuth({ attempts: 2 }));
  await requireTokens(tenant);
  tenant.erp.handler = () => "drop";

  const run = await ask(tenant);
  expect(await tenant.calls(run.id)).toEqual([["refund", "error"]]);
  expect(tenant.posts()).toEqual(["/token", "/token"]);
  expect(await tenant.pending()).toEqual([]);
});

test("tenants with the same credentials and provider share no token", async () => {
  const first = await world.tenant(callThenTell(call("get_order")), withOAuth());
  const elsewhere = { url: `${first.erp.url}/orders/{id}`, oauth: { ...oauth, tokenUrl: `${first.erp.url}/token` } };
  const second = await world.tenant(callThenTell(call("get_order")), withTool("get_order", elsewhere));
  for (const tenant of [first, second]) await requireTokens(tenant);
  for (const tenant of [first, second, first]) await ask(tenant);

  const reads = first.erp.requests.filter(({ method }) => method === "GET");
  expect(reads.map(({ headers }) => headers.authorization.at(-1))).toEqual(["1", "2", "1"]);
});

test("neither a token nor the client's secret is stored or shown, even when they are echoed", async () => {
  const script = sequence(call("get_order"), call("refund"), { text: "Done." }, call("refund"), { text: "Failed." });
  const tenant = await world.tenant(script, withOAuth());
  await requireTokens(tenant, ({ method, headers }) => ({
    status: method === "GET" ? 200 : 400,
    body: { headers, client: BASIC },
  }));
  const runs = [await ask(tenant)];
  await tenant.admin.put("/secrets/shop_app_client_secret", { value: "a-wrong-s3cr3t" });
  runs.push(await ask(tenant));

  const tables = await tenant.sql("select tablename from pg_tables where schemaname = current_schema()");
  const everything = JSON.stringify([
    await tenant.sql(tables.map(({ tablename }) => `select t::text from ${tablename} t`).join(" union all ")),
    await Promise.all(runs.map(({ id }) => tenant.events(id))),
    tenant.model.requests.map(({ body }) => body),
  ]);
  expect(everything).toContain("Bearer [secret]");
  expect(everything).toContain("answered 401 (invalid_client)");
  for (const hidden of ["t0ken", "s3cr3t", btoa(`${CLIENT.id}:`)]) expect(everything).not.toContain(hidden);
});

test("a 401 for a stale token does not cost the user their own credential", async () => {
  const headers = { "x-user": { credential: "erp" } };
  const tenant = await world.tenant(callThenTell(call("refund")), withOAuth({ headers }));
  const { revoke } = await requireTokens(tenant);
  await tenant.admin.put("/users/ana/credentials/erp", { value: "ana-token" });
  await ask(tenant);
  revoke();
  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "error"]]);
  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "ok"]]);
});
