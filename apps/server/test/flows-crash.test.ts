import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { flowTenant, messagesOf, step } from "./support/flows.ts";
import { never, useWorld, withTool } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });

test("a flow that is killed mid-way goes on from there, and repeats no step and no reply", async () => {
  const first = await world.spawn();
  const steps = [step("hold"), { reply: "Held." }, step("refund"), { reply: "Done." }];
  const tenant = await flowTenant(world, steps, withTool("refund", { idempotent: true }));
  tenant.erp.handler = () => (tenant.posts().length === 2 ? never() : {});
  const run = await (await tenant.session()).say("Go.", { background: true });
  await until(() => tenant.posts().length === 2, 30_000);
  await first.signal("SIGKILL");

  await world.spawn();
  await tenant.reaches(run.id);
  expect(await messagesOf(tenant, run)).toEqual(["Go.", "Held.", "Done."]);
  expect(tenant.posts()).toEqual(["/hold/7", "/orders/7/refund", "/orders/7/refund"]);
  expect(new Set(tenant.erp.requests.slice(1).map(({ headers }) => headers["idempotency-key"])).size).toBe(1);
}, 120_000);
