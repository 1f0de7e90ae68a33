import { expect, test } from "vitest";
import { workplace } from "./cli/bin.ts";
import { startCluster } from "./support/cluster.ts";
import { onPostgres } from "./support/database.ts";
import { ask } from "./support/scenes.ts";
import { snippet } from "./support/snippets.ts";
import { call, callThenTell, useWorld, withTool } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });
const { cwd } = workplace();

test.runIf(onPostgres)("the manual's back-up restores into a fresh cluster, where a waiting run goes on", async () => {
  const [first, second] = [await startCluster(), await startCluster()];
  const on = ({ address }) => ({ DATABASE_URL: `postgres://arreio:...@${address}/arreio`, REDIS_URL: "" });
  const role = await snippet("reference/deploy.md", "The database role", "sql");
  await first.shell(`psql -v ON_ERROR_STOP=1 <<'SQL'\n${role}SQL`);
  const original = await world.spawn("all", on(first));

  const refund = { approval: { by: ["manager"] }, headers: { authorization: { secret: "erp" } } };
  const tenant = await world.tenant(callThenTell(call("refund")), withTool("refund", refund));
  tenant.erp.handler = () => ({ body: "Refunded." });
  await tenant.admin.put("/secrets/erp", { value: "open sesame" });
  const [untouched, repeated, cancelled] = [await ask(tenant), await ask(tenant), await ask(tenant)];
  const approve = async (run) => {
    await tenant.decide(run.waitingFor[0].id);
    return tenant.reaches(run.id);
  };

  await first.shell(await snippet("operations.md", "Back up", "sh"), cwd);
  await approve(repeated);
  await approve(cancelled);
  await original.signal("SIGTERM");
  await second.shell(await snippet("operations.md", "Restore", "sh"), cwd);

  // As the manual says: with no worker yet, cancel what the target has already seen.
  const held = await world.spawn("api", on(second));
  const operator = world.operator.with({ "arreio-tenant": tenant.id });
  const { data } = await operator.get("/runs?status=waiting");
  expect(data.map(({ id }) => id).sort()).toEqual([untouched.id, repeated.id, cancelled.id].sort());
  await operator.post(`/runs/${cancelled.id}/cancel`, {});
  await held.signal("SIGTERM");
  await world.spawn("all", on(second));

  expect(await tenant.reaches(cancelled.id)).toMatchObject({ stopReason: "cancelled" });
  expect(tenant.erp.requests).toHaveLength(2);
  expect(await approve(untouched)).toMatchObject({ stopReason: "completed", output: "Refunded." });
  expect(tenant.erp.requests[2].headers.authorization).toBe("open sesame");

  // The restored database cannot know that this one was sent. Only its key tells the target so.
  await approve(repeated);
  const keys = tenant.erp.requests.map(({ headers }) => headers["idempotency-key"]);
  expect([keys.length, new Set(keys).size, keys[3]]).toEqual([4, 3, keys[0]]);

  const asServer = `PGUSER=arreio PGPASSWORD=... psql arreio -c 'select from ${tenant.id}.sessions'`;
  await expect(second.shell(asServer)).rejects.toThrow("permission denied");
  expect((await ask(await world.tenant(() => ({ text: "New." })))).output).toBe("New.");
});
