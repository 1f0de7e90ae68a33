import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { call, callThenTell, never, useWorld } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });

test("after kill -9, usage is what the runs say", async () => {
  const first = await world.spawn();
  const refunds = callThenTell(call("refund"));
  const tenant = await world.tenant((request) => ({ ...refunds(request), usage: { input: 1000, output: 100 } }));
  tenant.erp.handler = () => (tenant.erp.requests.length % 2 ? never() : { body: "Refunded." });
  const runs = [];
  for (let user = 0; user < 8; user++)
    runs.push(await (await tenant.session(`u${user}`)).say("Go.", { background: true }));
  await until(() => tenant.erp.requests.length >= 3);
  await first.signal("SIGKILL");
  tenant.erp.handler = () => ({ body: "Refunded." });
  await world.spawn();

  const ended = await Promise.all(runs.map(({ id }) => tenant.reaches(id)));
  const statuses = (await Promise.all(runs.map(({ id }) => tenant.calls(id)))).flat().map(([, status]) => status);
  const count = (wanted) => statuses.filter((status) => status === wanted).length;
  expect(count("unknown")).toBeGreaterThan(0);
  const { data, totals } = await tenant.admin.get("/usage?groupBy=user");
  expect(data).toMatchObject(ended.map(({ usage }) => ({ runs: 1, ...usage })));
  expect(totals).toMatchObject({ runs: 8, costUsd: 0.0192, toolCalls: { ok: count("ok"), unknown: count("unknown") } });
});
