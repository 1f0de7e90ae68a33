import { Arreio } from "@arreio/client";
import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { workplace } from "./cli/bin.ts";
import { startFleet } from "./support/fleet.ts";
import { OPERATOR_KEY, useWorld } from "./support/world.ts";

const TENANTS = 50;
const world = useWorld();
const { arreio, write } = workplace();

test("50 tenants on one base each call their own URL with their own user's token, through a change of the base", async () => {
  const { name, base, erp } = await startFleet(world, (base) => {
    base.tools.refund.headers = { authorization: { credential: "erp", prefix: "Bearer " }, "x-release": "first" };
    base.locked = ["tools.refund.approval"];
  });
  // The back end holds one key, and knows tenants, users and sessions by its own ids.
  const platform = new Arreio({ url: world.url, key: OPERATOR_KEY });
  const ids = Array.from({ length: TENANTS }, (_, index) => `company-${index}`);
  const refund = async (id) => {
    const user = platform.in(id).as(`user-of-${id}`);
    const session = await user.sessions.create({ agent: "support", externalId: "ticket-1" });
    return user.runs.create(session.id, { input: "Refund it.", credentials: { erp: `token-of-${id}!` } });
  };
  const approveAll = async (runs) => {
    for (const [index, id] of ids.entries())
      await platform.in(id).approvals.decide(runs[index].waitingFor[0].id, { approved: true });
    for (const [index, id] of ids.entries())
      await until(async () => (await platform.in(id).runs.get(runs[index].id)).stopReason === "completed", 60_000);
    const sent = erp.requests.splice(0);
    return sent.map(({ path, headers }) => `${path} ${headers.authorization} ${headers["x-release"]}`).sort();
  };
  const expected = (release) => ids.map((id) => `/${id}/orders/7/refund Bearer token-of-${id}! ${release}`).sort();

  for (const id of ids) await platform.tenants.create({ id, base: name, vars: { erp: `${erp.url}/${id}` } });
  await platform.in(ids[3]).config.apply({ extends: name, agents: { support: { instructions: "Be formal." } } });
  const waiting = await Promise.all(ids.map(refund));
  expect(waiting.map(({ status }) => status)).toEqual(ids.map(() => "waiting"));

  base.tools.refund.headers["x-release"] = "second";
  base.agents.support.instructions = "Help with orders, briefly.";
  const env = { ARREIO_URL: world.url, ARREIO_KEY: OPERATOR_KEY };
  const rollout = await arreio(
    ["apply", write("base.json", JSON.stringify(base)), "--base", name, "--tenants", "all"],
    env,
  );
  expect(rollout).toMatchObject({ code: 0, stdout: expect.stringContaining(`Moved ${TENANTS} tenants.`) });
  expect((await platform.bases.versions(name)).data.map(({ tenants }) => tenants)).toEqual([TENANTS, 0]);
  const instructionsOf = async (id) => (await platform.in(id).config.get()).resolved.agents.support.instructions;
  expect([await instructionsOf(ids[2]), await instructionsOf(ids[3])]).toEqual([
    "Help with orders, briefly.",
    "Be formal.",
  ]);

  expect(await approveAll(waiting)).toEqual(expected("first"));
  expect(await approveAll(await Promise.all(ids.map(refund)))).toEqual(expected("second"));

  const { store } = world.server.services;
  for (const id of ids) {
    const left = await store.changes.make(await store.tenants.find(id), (tx) => tx.query("select from credentials"));
    expect(left).toEqual([]);
  }
  const usage = (await platform.operator.usage()).data;
  expect(usage.map(({ tenant, runs }) => [tenant, runs])).toEqual(ids.toSorted().map((id) => [id, 2]));
}, 600_000);
