import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { onPostgres } from "./support/database.ts";
import { slackTenant } from "./support/slack.ts";
import { whatsappTenant } from "./support/whatsapp.ts";
import { useWorld } from "./support/world.ts";

const LINES = Array.from({ length: 8 }, (_, index) => `Line ${index}`);
/** However the messages fell into bursts. */
const answered = (replies) => replies.flatMap((text) => text.replace(/^Re: /, "").split("\n"));

describe.runIf(onPostgres)("with two workers", () => {
  const world = useWorld({}, { inProcess: false });
  const start = () => Promise.all([world.spawn("api"), world.spawn("worker"), world.spawn("worker")]);

  test("every WhatsApp message is answered once and in order, through copies, 429s and lost answers", async () => {
    await start();
    const { meta, sessions, deliveries } = await whatsappTenant(world, { confirmWithin: "20s" });
    const people = Array.from({ length: 5 }, (_, index) => meta.person({ phone: `1555000200${index}` }));
    const limited = { status: 429, code: 130429, retryAfter: 1 };
    meta.faults.push(undefined, limited, "lose", undefined, limited, undefined, "lose");
    await Promise.all(
      people.map(async (person) => {
        for (const [index, body] of LINES.entries()) {
          const update = person.write("text", { body });
          await Promise.all([meta.notify(update), meta.notify(update)]);
          if (index % 3 === 0) await until(() => person.received().at(-1)?.text.endsWith(body), 60_000);
        }
      }),
    );
    const heard = () => people.map((person) => answered(person.received().map(({ text }) => text)));
    await until(() => heard().every((lines) => lines.includes(LINES.at(-1))), 90_000);
    await until(async () => (await deliveries("?limit=200")).every(({ status }) => status === "delivered"));
    expect(heard()).toEqual(people.map(() => LINES));
    expect(await sessions()).toHaveLength(people.length);
  }, 180_000);

  test("so is every Slack message, with drafts on", async () => {
    await start();
    const team = await slackTenant(world, undefined, (_, channel) => Object.assign(channel, { stream: true }));
    const users = ["ANA", "BIA", "CAIO"];
    team.slack.fail("chat.postMessage", { drop: "after" });
    await Promise.all(
      users.map(async (user) => {
        for (const [index, text] of LINES.entries()) {
          await team.dm(text, { user: `U${user}`, channel: `D${user}` });
          if (index % 3 === 0) await until(() => answered(team.texts(`D${user}`)).includes(text), 60_000);
        }
      }),
    );
    const heard = () => users.map((user) => answered(team.texts(`D${user}`)));
    await until(() => heard().every((lines) => lines.includes(LINES.at(-1))), 90_000);
    expect(heard()).toEqual(users.map(() => LINES));
  }, 180_000);
});
