import { gunzipSync, gzipSync } from "node:zlib";
import { Arreio } from "@arreio/client";
import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { upload } from "./support/files.ts";
import { rowsOf } from "./support/release.ts";
import { all, ask } from "./support/scenes.ts";
import { call, callThenTell, OPERATOR_KEY, useWorld, withBuiltIns, withTool } from "./support/world.ts";

const TRANSFER_KEY = "a-transfer-key-0123456789abcdef0123456789";
const here = useWorld();
const there = useWorld({ ARREIO_SECRET_KEY: "another-installation-0123456789abcdef" });
const tenantsOf = ({ url }) => new Arreio({ url, key: OPERATOR_KEY }).tenants;

async function exported({ id }) {
  await here.operator.patch(`/tenants/${id}`, { suspended: true });
  return Buffer.from(await (await tenantsOf(here).export(id, TRANSFER_KEY)).arrayBuffer());
}
const importing = (bytes, key = TRANSFER_KEY) => tenantsOf(there).import(new Blob([bytes]), key);

test("a tenant moves whole, and its waiting runs go on in the other installation alone", async () => {
  const headers = { a: { secret: "erp" }, b: { credential: "erp" } };
  const tenant = await here.tenant(
    callThenTell(call("refund")),
    all(withBuiltIns, withTool("refund", { approval: { by: ["manager"] }, headers })),
  );
  await tenant.apply((config) => Object.assign(config, { knowledge: { faq: { roles: ["customer"] } } }));
  await here.operator.patch(`/tenants/${tenant.id}`, { limits: { dailyUsd: 9 } });
  await tenant.admin.put("/secrets/erp", { value: "the tenant's secret" });
  await tenant.admin.put("/knowledge/faq/documents/returns", { text: "Returns within thirty days." });
  const file = await upload(tenant.ana, "nota.txt", "Nota fiscal 42.");
  const approval = await ask(tenant, 'Odd \u0000 \ud800 "text", \\ (ação)\n\u2028.', {
    credentials: { erp: "the user's token" },
  });
  tenant.model.script = callThenTell(call("sleep", { duration: "1h" }));
  const sleeping = await ask(tenant);
  expect(sleeping.waitingFor).toMatchObject([{ kind: "timer" }]);

  const archive = await exported(tenant);
  expect(gunzipSync(archive).toString()).not.toMatch(/the tenant's secret|the user's token|\u2028/);
  expect(await importing(archive)).toEqual({ id: tenant.id });
  const { store } = there.server.services;
  const moved = await store.tenants.find(tenant.id);
  expect(moved).toMatchObject({ suspended: true, caps: { dailyUsd: 9 }, vars: { erp: tenant.erp.url } });
  const kept = ({ audit: _a, secrets: _s, credentials: _c, ...tables }) =>
    Object.entries(tables).map(([name, rows]) => [name, rows.toSorted()]);
  const sql = (text) => store.changes.make(moved, (tx) => tx.query(text));
  expect(kept(await rowsOf({ sql }))).toEqual(kept(await rowsOf(tenant)));

  await there.operator.patch(`/tenants/${tenant.id}`, { suspended: false });
  const admin = tenant.admin.at(there.url);
  await admin.post(`/approvals/${approval.waitingFor[0].id}/decision`, { approved: true });
  await until(async () => (await admin.get(`/runs/${approval.id}`)).stopReason === "completed");
  expect(tenant.erp.requests).toMatchObject([{ headers: { a: "the tenant's secret", b: "the user's token" } }]);
  const timers = await store.db.backend.query(
    "select data from arreio_jobs.job where name = 'timer' and group_id = $1",
    [moved.uid],
  );
  expect(timers.map(({ data }) => data.session)).toContainEqual({
    id: sleeping.sessionId,
    tenant: { id: tenant.id, uid: moved.uid },
  });
  expect((await admin.send("GET", `/files/${file}/content`)).text).toBe("Nota fiscal 42.");
  expect((await admin.post("/knowledge/faq/search", { query: "returns" })).data).toHaveLength(1);
  expect((await admin.get("/audit")).data.map(({ action }) => action)).toContain("tenant.import");
  await expect(importing(archive)).rejects.toMatchObject({ problem: { code: "id_taken" } });
});

test("a tenant that is at work is not exported", async () => {
  const tenant = await here.tenant(() => new Promise(() => {}));
  const { id } = await ask(tenant, "Go.", { background: true });
  await tenant.reaches(id, "running");
  await expect(tenantsOf(here).export(tenant.id, TRANSFER_KEY)).rejects.toThrow("Suspend the tenant first");
  await expect(exported(tenant)).rejects.toThrow("still coming to rest");
  await expect(tenantsOf(here).export(tenant.id, "short")).rejects.toThrow("Arreio-Transfer-Key");
  await here.operator.delete(`/tenants/${tenant.id}`);
});

test("an archive that is not right is refused with its cause, and leaves nothing", async () => {
  const tenant = await here.tenant();
  await ask(tenant);
  const archive = await exported(tenant);
  const edited = (change) => gzipSync(change(gunzipSync(archive).toString()));
  const faults = [
    [archive.subarray(0, archive.length >> 1), /not whole/],
    [Buffer.from("plain text ".repeat(100_000)), /not whole/],
    [gzipSync("{}\n"), /not a tenant's archive/],
    [edited((text) => text.replace('{"end":true}\n', "")), /ends too soon/],
    [edited((text) => text.replace(/"schemaVersion":\d+/, '"schemaVersion":999')), /newer release/],
    [edited((text) => text.replace('"table":"runs"', '"table":"arreio.tenants"')), /a table that its version has not/],
    [edited((text) => text.replace('"table":"runs"', '"table":"keys"')), /rows do not fit/],
  ];
  for (const [bytes, cause] of faults)
    await expect(importing(bytes)).rejects.toMatchObject({
      problem: { status: 422, detail: expect.stringMatching(cause) },
    });
  await expect(importing(archive, TRANSFER_KEY.toUpperCase())).rejects.toThrow("another transfer key");
  expect((await there.operator.send("GET", `/tenants/${tenant.id}`)).status).toBe(404);
  expect(await importing(archive)).toEqual({ id: tenant.id });
});
