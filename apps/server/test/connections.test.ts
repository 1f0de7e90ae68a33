import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { onPostgres } from "./support/database.ts";
import { deferred, useWorld } from "./support/world.ts";

const world = useWorld();

test.runIf(onPostgres)(
  "a tenant whose transactions hang takes no other's connections, and loses none of its own",
  async () => {
    const [stuck, other] = [await world.tenant(), await world.tenant(() => ({ text: "Here." }))];
    const [ref, released] = [await stuck.ref(), deferred()];
    let begun = 0;
    const hanging = Array.from({ length: 30 }, () =>
      world.server.services.store.db.inTenant(ref, async () => {
        begun++;
        await released.promise;
      }),
    );
    await until(() => begun >= 6);
    expect(await other.admin.get("/sessions")).toMatchObject({ data: [] });
    expect(begun).toBe(6);
    released.resolve();
    await Promise.all(hanging);
    expect(begun).toBe(30);
  },
);

test.runIf(onPostgres)("a connection that is refused a tenant's role is replaced, a few times at most", async () => {
  const ref = await (await world.tenant()).ref();
  const { db, migrations } = world.server.services.store;
  await db.backend.query(`revoke "arreio_${ref.uid}" from ${migrations.gateway}`);
  const count = ({ connection }) => connection.query("select count(*)::int as keys from keys");
  await expect(db.inTenant(ref, count)).rejects.toThrow("permission denied to set role");

  let attempts = 0;
  const mending = (tx) =>
    count(tx).finally(() => ++attempts === 1 && db.backend.query(`grant "arreio_${ref.uid}" to ${migrations.gateway}`));
  expect([await db.inTenant(ref, mending), attempts]).toEqual([[{ keys: 1 }], 2]);
});

test("turns that alternate between tenants on the same connections each land in their own", async () => {
  const tenants = [await world.tenant(() => ({ text: "First." })), await world.tenant(() => ({ text: "Second." }))];
  // Postgres keeps a statement's plan from its sixth use on. With six connections each, the two have some in common.
  const crowd = Array(8).fill(tenants).flat();
  for (let round = 0; round < 6; round++)
    await Promise.all(crowd.map(async (tenant) => (await tenant.session()).say("Hi.")));
  const outputs = async ({ admin }) => (await admin.get("/runs?limit=100")).data.map(({ output }) => output);
  expect(await Promise.all(tenants.map(outputs))).toEqual([Array(48).fill("First."), Array(48).fill("Second.")]);
  for (const { admin } of tenants) expect((await admin.get("/usage")).totals.runs).toBe(48);
});

test("an id that Postgres would refuse does not fail the tenants that are looked up with it", async () => {
  const { id } = await world.tenant();
  const { stamps } = world.server.services.store.tenants;
  expect(await Promise.all([stamps.of("a\0"), stamps.of(id), stamps.of("nobody")])).toEqual([
    undefined,
    expect.any(String),
    undefined,
  ]);
});
