import { cp, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Gone } from "@arreio/runtime";
import { openStore } from "@arreio/store";
import { until } from "@arreio/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { createLog } from "../src/log.ts";
import { ROOT } from "../src/root.ts";
import { readStorageSettings } from "../src/settings.ts";
import { createDatabase, onPostgres } from "./support/database.ts";
import { call, callThenTell, useWorld } from "./support/world.ts";

describe("Postgres keeps tenants apart", () => {
  const world = useWorld();

  test("neither the server's role nor another tenant's can read a tenant's tables", async () => {
    const [first, second] = [await world.tenant(), await world.tenant()];
    await first.session();
    const { backend } = world.server.services.store.db;
    expect(await backend.query("select rolsuper from pg_roles where rolname = current_user")).toEqual([
      { rolsuper: false },
    ]);

    expect(await first.sql("select user_id from sessions")).toEqual([{ user_id: "ana" }]);
    expect(await second.sql("select user_id from sessions")).toEqual([]);
    await expect(second.sql(`select from ${first.id}.sessions`)).rejects.toThrow("permission denied");
    await expect(second.sql("select from arreio.tenants")).rejects.toThrow("permission denied");
    await expect(second.sql("select from arreio_jobs.job")).rejects.toThrow("permission denied");
    await expect(backend.query(`select from ${first.id}.sessions`)).rejects.toThrow("permission denied");
    await expect(backend.query("select from sessions")).rejects.toThrow("does not exist");
  });

  test("two tenants' jobs on one worker each run in their own schema", async () => {
    const tenants = [await world.tenant(), await world.tenant()];
    await Promise.all(
      tenants.flatMap((tenant) => {
        tenant.model.script = () => ({ text: `From ${tenant.id}.` });
        return Array.from({ length: 5 }, async () => {
          const run = await (await tenant.session()).say("Hi.", { background: true });
          expect((await tenant.reaches(run.id)).output).toBe(`From ${tenant.id}.`);
        });
      }),
    );
    for (const tenant of tenants) expect(await tenant.sql("select from runs")).toHaveLength(5);
  });

  test("deleting a tenant drops its schema and its role", async () => {
    const tenant = await world.tenant();
    const ref = await tenant.ref();
    const { uid } = ref;
    const traces = () =>
      world.server.services.store.db.backend.query(
        "select from pg_namespace where nspname = $1 union all select from pg_roles where rolname = $2",
        [tenant.id, `arreio_${uid}`],
      );
    expect(await traces()).toHaveLength(2);
    await world.operator.delete(`/tenants/${tenant.id}`);
    expect(await traces()).toEqual([]);
    await expect(world.server.services.store.records(ref).rules()).rejects.toBeInstanceOf(Gone);
  });

  test("a tenant that is not at this release's version answers 503, and the others go on", async () => {
    const [broken, sound] = [await world.tenant(), await world.tenant()];
    const { backend } = world.server.services.store.db;
    await backend.query("update arreio.tenants set schema_version = 0 where id = $1", [broken.id]);
    await world.restart();
    expect(await broken.admin.send("GET", "/sessions")).toMatchObject({
      status: 503,
      body: { code: "tenant_unavailable" },
    });
    expect((await world.operator.get(`/tenants/${broken.id}`)).migrationError).toContain("already exists");
    expect((await sound.admin.send("GET", "/sessions")).status).toBe(200);
  });
});

describe("in a rolling upgrade", () => {
  const world = useWorld();

  test("an older process keeps the outcome of an effect in flight, and leaves the run to a newer one", async () => {
    const tenant = await world.tenant(callThenTell(call("refund")));
    const { backend } = world.server.services.store.db;
    const migrate = (by) => backend.query("update arreio.tenants set schema_version = schema_version + $1", [by]);
    tenant.erp.handler = () => migrate(1).then(() => ({ body: "Refunded." }));
    const { runId } = await (await tenant.session()).stream("Refund it.");

    await until(async () => (await backend.query("select from arreio_jobs.job where state = 'retry'")).length);
    await migrate(-1);
    expect((await tenant.reaches(runId)).output).toBe("Refunded.");
  });
});

describe("migrations", () => {
  async function installation() {
    const database = await createDatabase();
    const next = await mkdtemp(join(tmpdir(), "arreio-migrations-"));
    await cp(join(ROOT, "migrations"), next, { recursive: true });
    onTestFinished(() => Promise.all([database.drop(), rm(next, { recursive: true })]));
    const using = (migrationsDir) => async (work) => {
      const settings = readStorageSettings(database.env);
      const store = await openStore({ ...settings, migrationsDir, works: false, log: createLog("silent") });
      return work(store).finally(store.close);
    };
    return {
      thisRelease: using(join(ROOT, "migrations")),
      nextRelease: using(next),
      add: (file, sql) => writeFile(join(next, file), sql),
    };
  }
  const create = (store, id) => store.tenants.create({ id, vars: {} }, { id: crypto.randomUUID(), hash: id });
  const inTenant = async (store, id, sql) =>
    store.db.inTenant(await store.tenants.find(id), ({ connection }) => connection.query(sql));

  test("one failing tenant stops no other, resumes where it stopped, and the older release then refuses to start", async () => {
    const { thisRelease, nextRelease, add } = await installation();
    await thisRelease(async (store) => {
      for (const id of ["a", "b", "c"]) await create(store, id);
      await inTenant(store, "b", "create table second ()");
    });
    await add("tenant/900-first.sql", "create table first ()");
    await add("tenant/901-second.sql", "create table third (); create table second ()");

    await nextRelease(async (store) => {
      expect(await store.migrations.migrateTenants()).toEqual({
        migrated: ["a", "c"],
        failed: [{ tenant: "b", error: expect.stringContaining("already exists") }],
      });
      expect((await store.tenants.find("b")).schemaVersion).toBe(
        (await readdir(join(ROOT, "migrations/tenant"))).length + 1,
      );
      await inTenant(store, "b", "drop table second");
      expect(await store.migrations.migrateTenants()).toEqual({ migrated: ["b"], failed: [] });
    });
    await expect(thisRelease(async () => {})).rejects.toThrow("newer than this release");
  });

  test("a newer control schema is refused", async () => {
    const { thisRelease, nextRelease, add } = await installation();
    await add("control/900-more.sql", "create table arreio.more ()");
    await nextRelease(async () => {});
    await expect(thisRelease(async () => {})).rejects.toThrow("newer than this release");
  });

  test.runIf(onPostgres)(
    "processes that start at once apply each migration once, in two installations on one cluster",
    async () => {
      for (const { thisRelease, nextRelease, add } of [await installation(), await installation()]) {
        await Promise.all(["a", "b", "c"].map((id) => thisRelease((store) => create(store, id))));
        await add("tenant/900-first.sql", "create table first ()");
        const reports = await Promise.all(
          [1, 2, 3].map(() => nextRelease((store) => store.migrations.migrateTenants())),
        );
        expect(reports.flatMap(({ failed }) => failed)).toEqual([]);
        expect(new Set(reports.flatMap(({ migrated }) => migrated)).size).toBe(3);
      }
    },
  );
});
