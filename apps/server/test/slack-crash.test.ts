import { sequence, until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { echo, slackTenant } from "./support/slack.ts";
import { never, useWorld } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });

test("after kill -9 at each stage between the acknowledgement and the reply, every message has one answer", async () => {
  const first = await world.spawn();
  const halfway = { text: ["Half", "way"], stall: { after: 1 } };
  const unread = await slackTenant(world, echo, (_, channel) => Object.assign(channel, { burst: "3s" }));
  const drafting = await slackTenant(world, sequence(halfway, { text: "Re: hi" }), (_, channel) =>
    Object.assign(channel, { stream: true }),
  );
  const [limited, posting] = [await slackTenant(world), await slackTenant(world)];
  limited.slack.fail("chat.postMessage", { retryAfter: 15 });
  posting.slack.fail("chat.postMessage", { hold: never() });

  const mention = async ({ slack, bot }) => {
    const written = slack.write({ user: "UANA", channel: "CSALES", text: `${bot} hi` });
    expect((await slack.deliver(written.events[0])).status).toBe(200);
    return written;
  };
  const written = new Map([[drafting, await mention(drafting)]]);
  await drafting.shows("Half …");
  for (const team of [limited, posting]) written.set(team, await mention(team));
  await until(() => limited.called("chat.postMessage").length && posting.texts().length);
  written.set(unread, await mention(unread));
  await first.signal("SIGKILL");
  expect([unread.model.requests, limited.texts()]).toEqual([[], []]);

  await world.spawn();
  for (const [team, { ts, events }] of written) {
    for (const event of events) await team.slack.deliver(event, { retry: 1 });
    await team.shows("Re: hi");
    // A conversation's messages leave in order, so any repeat would come before this one's answer.
    await team.slack.say({ user: "UANA", channel: "CSALES", thread: ts, text: "hi" });
    await until(async () => (await team.admin.get("/deliveries?status=sent")).data.length >= 2, 60_000);
    expect(team.texts()).toEqual(["Re: hi", "Re: hi"]);
    expect((await team.admin.get("/runs")).data).toHaveLength(2);
  }
}, 180_000);
