import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { echo, texts, whatsappTenant } from "./support/whatsapp.ts";
import { never, useWorld } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });

test("a kill between the acknowledgement and the reply costs no answer, and doubles none", async () => {
  const first = await world.spawn();
  const script = (request) => (request.messages.at(-1).text === "thinking" ? never() : echo(request));
  const { meta, tenant, deliveries } = await whatsappTenant(world, { script, burst: "1s" });
  // Each is named for where their message is when the server dies.
  const stages = ["thinking", "refused", "sending", "acknowledged"];
  const people = stages.map((_, index) => meta.person({ phone: `1555000100${index}` }));
  const updates = people.map((person, index) => person.write("text", { body: stages[index] }));

  meta.statuses = [];
  meta.faults.push({ status: 429, code: 130429, retryAfter: 8 }, "hang");
  await meta.notify(updates[0], updates[1]);
  await until(() => meta.attempts.length === 1 && tenant.model.requests.length === 2);
  await meta.notify(updates[2]);
  await texts(people[2], 1);
  expect((await meta.notify(updates[3])).status).toBe(200);
  await first.signal("SIGKILL");
  expect(meta.messages).toHaveLength(1);

  tenant.model.script = echo;
  meta.statuses = ["delivered"];
  await world.spawn();
  await meta.notify(...updates.toReversed(), meta.statusOf(meta.messages[0], "delivered"));
  await until(async () => (await deliveries("?status=delivered")).length === stages.length, 90_000);

  // What follows in each lane shows that nothing else was left in it.
  for (const person of people) await person.say("again");
  for (const [index, person] of people.entries())
    expect(await texts(person, 2, 60_000)).toEqual([`Re: ${stages[index]}`, "Re: again"]);
}, 180_000);
