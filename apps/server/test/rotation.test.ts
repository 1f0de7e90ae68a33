import { expect, test } from "vitest";
import { onPostgres } from "./support/database.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { browser, connectThen, protect } from "./support/oauth.ts";
import { all, ask } from "./support/scenes.ts";
import { call, callThenTell, useWorld, withTool } from "./support/world.ts";

const [OLD, NEW] = ["old", "new"].map((name) => `${name}-secret-key-0123456789abcdef0123456789`);
const world = useWorld({ ARREIO_SECRET_KEY: OLD });
const keys = (key, fallbacks = "") => ({ ARREIO_SECRET_KEY: key, ARREIO_SECRET_KEY_FALLBACKS: fallbacks });
const restart = (...ring) => world.restart({ ...keys(...ring), PORT: new URL(world.url).port });
const sendsBoth = withTool("get_order", { headers: { a: { secret: "erp" }, b: { credential: "erp" } } });

test("all that was sealed or signed works through a rotation, and what is stored outlasts the old key", async () => {
  const mcp = await startMcp();
  await protect(mcp);
  const tenant = await world.tenant(
    connectThen(call("crm__find")),
    all(sendsBoth, withTool("refund", { callback: {} }), withMcp({ url: mcp.url, oauth: {} })),
  );
  const { admin, erp } = tenant;
  const make = (wanted) => {
    tenant.model.script = callThenTell(call(wanted));
    return ask(tenant);
  };
  const connecting = await ask(tenant);
  await browser("ana").connect(connecting.waitingFor[0].url);
  await tenant.reaches(connecting.id);
  await world.operator.put("/operator/secrets/own", { value: "the operator's" });
  await admin.put("/secrets/erp", { value: "the tenant's" });
  await admin.put("/users/ana/credentials/erp", { value: "the user's" });
  const tokenOf = async (user) => admin.using((await admin.post("/tokens", { user })).token);
  const [ana, erased] = [await tokenOf("ana"), await tokenOf("gone")];
  await admin.put("/users/gone", {});
  await admin.delete("/users/gone");
  const mint = () => admin.send("POST", "/keys", { kind: "service" }, { "idempotency-key": "once" });
  const minted = (await mint()).body;
  erp.handler = ({ method }) => ({ status: method === "POST" ? 202 : 200 });
  const waiting = await make("refund");

  await restart(NEW, OLD);
  expect([(await ana.send("GET", "/sessions")).status, (await erased.send("GET", "/sessions")).status]).toEqual([
    200, 401,
  ]);
  expect((await mint()).body).toEqual(minted);
  await fetch(erp.requests[0].headers["arreio-callback-url"], { method: "POST" });
  expect((await tenant.reaches(waiting.id)).stopReason).toBe("completed");
  // Beside the three set here, the user's connection and the client that was registered for it.
  expect(await world.operator.post("/operator/reseal")).toMatchObject({
    resealed: expect.toSatisfy((n) => n >= 5),
    left: [],
  });
  expect(await world.operator.post("/operator/reseal")).toEqual({ resealed: 0, left: [], nextCursor: null });

  await restart(NEW);
  await make("get_order");
  expect(erp.requests.at(-1).headers).toMatchObject({ a: "the tenant's", b: "the user's" });
  expect(await tenant.calls((await make("crm__find")).id)).toEqual([["crm__find", "ok"]]);
  expect((await world.server.services.directory.tenant(tenant.id)).secrets.get("operator.own")).toBe("the operator's");
  expect([(await ana.send("GET", "/sessions")).status, (await mint()).body.code]).toEqual([401, "key_rotated"]);
});

test("what is under a key that the server lacks is reported, and left as it is", async () => {
  const tenant = await world.tenant();
  await tenant.sql("insert into secrets (name, sealed) values ('lost', '00000000.AAAA')");
  expect((await world.operator.post("/operator/reseal")).left).toMatchObject([{ tenant: tenant.id }]);
  expect(await tenant.sql("select sealed from secrets")).toEqual([{ sealed: "00000000.AAAA" }]);
});

test.runIf(onPostgres)("halfway through a rolling restart, each process accepts what the other makes", async () => {
  await restart(OLD, NEW);
  const { url } = await world.spawn("all", keys(NEW, OLD));
  const tenant = await world.tenant(callThenTell(call("get_order")), sendsBoth);
  for (const [maker, user] of [
    [url, world.url],
    [world.url, url],
  ]) {
    const admin = tenant.admin.at(maker);
    await admin.put("/secrets/erp", { value: `secret from ${maker}` });
    await admin.put("/users/ana/credentials/erp", { value: `token from ${maker}` });
    const ana = admin.using((await admin.post("/tokens", { user: "ana" })).token).at(user);
    await ana.post(`/sessions/${(await ana.post("/sessions", { agent: "support" })).id}/runs`, { input: "Go." });
    expect(tenant.erp.requests.at(-1).headers).toMatchObject({ a: `secret from ${maker}`, b: `token from ${maker}` });
  }
});
