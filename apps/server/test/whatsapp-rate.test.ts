import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { texts, whatsappTenant } from "./support/whatsapp.ts";
import { useWorld } from "./support/world.ts";

const world = useWorld({ ARREIO_RATE_LIMIT: "1" });

test("a message past its user's rate waits its turn, and is not lost", async () => {
  const { ana, tenant } = await whatsappTenant(world);
  await ana.say("One.");
  await texts(ana, 1);
  await ana.say("Two.");
  const waiting =
    "select from channel_inbox where body is not null and turn is not null and not exists (select from channel_leases)";
  await until(async () => (await tenant.sql(waiting)).length === 1);
  expect(tenant.model.requests).toHaveLength(1);

  // A restart forgets the count, and a later message brings the lane's task forward.
  await world.restart({ ARREIO_RATE_LIMIT: "10" });
  await ana.say("Three.");
  expect(await texts(ana, 3)).toEqual(["Re: One.", "Re: Two.", "Re: Three."]);
});
