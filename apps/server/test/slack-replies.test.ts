import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { echo, slackTenant } from "./support/slack.ts";
import { call, deferred, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const streaming = (_, channel) => Object.assign(channel, { stream: true });
const paragraphs = ["a", "b", "c"].map((letter) => `${letter} `.repeat(1_500).trim());

describe("the outbox", () => {
  test("a long reply leaves in pieces and in order, and waits as long as a 429 asks", async () => {
    const team = await slackTenant(world, sequence({ text: paragraphs.join("\n\n") }, { text: "Next." }));
    team.slack.fail("chat.postMessage", { retryAfter: 3 });
    await team.dm("Write a lot");
    await until(() => team.called("chat.postMessage").length);
    await team.dm("And then?");
    await team.posts(4);
    expect(team.texts()).toEqual([...paragraphs, "Next."]);
    const [limited, repeated] = team.called("chat.postMessage");
    expect(repeated.at - limited.at).toBeGreaterThanOrEqual(3_000);
  });

  test("many threads of one channel together stay within its rate", async () => {
    const team = await slackTenant(world);
    const users = ["UA", "UB", "UC", "UD", "UE", "UF", "UG"];
    await Promise.all(users.map((user) => team.slack.say({ user, channel: "CSALES", text: `${team.bot} ${user}` })));
    await team.posts(users.length);
    expect(team.texts().sort()).toEqual(users.map((user) => `Re: ${user}`));
    expect(team.called("chat.postMessage")).toHaveLength(users.length);
  });

  test.each([
    ["arrived", { drop: "after" }, 1],
    ["did not arrive", { drop: "before" }, 2],
    ["met a 503", { status: 503 }, 2],
    ["met an internal error", { error: "internal_error" }, 2],
  ])("a post whose answer was lost, and which %s, shows once", async (_, fault, attempts) => {
    const team = await slackTenant(world);
    team.slack.fail("chat.postMessage", fault);
    team.slack.fail("conversations.replies", { retryAfter: 1 });
    const { ts, events } = team.slack.write({ user: "UANA", channel: "CSALES", text: `${team.bot} hi` });
    // More than one page of history.
    for (let count = 0; count < 20; count++)
      team.slack.write({ user: "UBOB", channel: "CSALES", thread: ts, text: "+1" });
    await team.slack.deliver(events[0]);
    await team.posts(1);
    await team.settled();
    expect(team.texts()).toEqual(["Re: hi"]);
    expect(team.called("chat.postMessage")).toHaveLength(attempts);
  });

  test("where Slack will not show the history, a repeat is chosen over a loss", async () => {
    const team = await slackTenant(world);
    team.slack.fail("chat.postMessage", { drop: "after" });
    team.slack.fail("conversations.history", { error: "missing_scope" });
    await team.dm("hi");
    await team.posts(2);
    expect(team.texts()).toEqual(["Re: hi", "Re: hi"]);
  });

  test("admins see what Slack refused, and can send it again", async () => {
    const team = await slackTenant(world);
    team.expectedRefusals = /not_in_channel/;
    team.slack.workspace.left.add("CSALES");
    await team.slack.say({ user: "UANA", channel: "CSALES", text: `${team.bot} hi` });
    const failed = await until(async () => (await team.admin.get("/deliveries?status=failed")).data[0]);
    expect(failed.failure).toEqual({ code: "not_in_channel", reason: expect.stringContaining("Invite the bot") });
    await until(async () => {
      const { data } = await team.admin.get(`/sessions/${failed.sessionId}/events`);
      return data.some(({ type }) => type === "delivery.failed");
    });

    team.slack.workspace.left.clear();
    await team.admin.post(`/deliveries/${failed.id}/retry`, {});
    await team.shows("Re: hi");
  });

  test("no mention notifies, wherever the reply is cut", async () => {
    const mentions = "<!channel><@UBOB><!subteam^S1|@ops>[a](!here)@here,".repeat(150);
    const team = await slackTenant(world, sequence({ text: `${mentions} end` }));
    await team.dm("Ping them");
    await until(() => team.texts().at(-1)?.endsWith("end"));
    expect(team.texts().length).toBeGreaterThan(2);
    expect(team.texts().join("").replaceAll("&lt;", "<").replaceAll("&gt;", ">")).toBe(`${mentions} end`);
    expect(team.slack.workspace.pings).toEqual([]);
    for (const { args } of team.called("chat.postMessage")) expect(args.unfurl_links).toBe("false");
  });
});

describe("streaming", () => {
  /** A reply that stops after its first chunk, until `finish`. */
  async function halfWritten(text, ...later) {
    const gate = deferred();
    const script = sequence({ text, stall: { after: 1, until: gate.promise } }, ...later);
    return { team: await slackTenant(world, script, streaming), finish: gate.resolve };
  }

  test("a draft grows in one message, and a mention across its chunks stays text", async () => {
    const gate = deferred();
    const text = ["Tell <", "!chan", "nel> and @", "here", " **now**."];
    const team = await slackTenant(
      world,
      sequence({ text, chunkDelayMs: 1_200, stall: { after: 4, until: gate.promise } }),
      streaming,
    );
    const thread = await team.slack.say({ user: "UANA", channel: "CSALES", text: `${team.bot} go` });
    await team.shows("Tell &lt;!channel&gt; and @here …");
    gate.resolve();
    await team.shows("Tell &lt;!channel&gt; and @here *now*.");
    await team.settled();
    expect(team.slack.posts()).toMatchObject([{ thread_ts: thread }]);
    expect(team.slack.workspace.pings).toEqual([]);
  });

  test("the answer takes the draft's place through a 429 and a lost answer, and the rest follows", async () => {
    const { team, finish } = await halfWritten(["Start", `\n\n${paragraphs.join("\n\n")}`]);
    await team.dm("go");
    await team.shows("Start …");
    team.slack.fail("chat.update", { retryAfter: 1 }, { drop: "after" });
    finish();
    await team.posts(3);
    await team.settled();
    expect(team.texts()).toEqual([`Start\n\n${paragraphs[0]}`, ...paragraphs.slice(1)]);
  });

  test("a draft whose answer was lost is found, and not posted again", async () => {
    const { team, finish } = await halfWritten(["Half", " and whole."]);
    team.slack.fail("chat.postMessage", { drop: "after" });
    await team.dm("go");
    await team.shows("Half …");
    finish();
    await team.shows("Half and whole.");
    expect(team.called("chat.postMessage")).toHaveLength(1);
  });

  test("the answer is posted anew if its draft was deleted", async () => {
    const { team, finish } = await halfWritten(["Half", " and whole."]);
    team.expectedRefusals = /message_not_found/;
    await team.dm("go");
    await team.shows("Half …");
    team.slack.workspace.messages.pop();
    finish();
    await team.shows("Half and whole.");
  });

  test("text from a step that broke off does not stay", async () => {
    const gate = deferred();
    const broken = { text: ["Wrong", " start"], stall: { after: 1, until: gate.promise }, cut: { after: 2 } };
    const team = await slackTenant(world, sequence(broken, { text: "Right." }), streaming);
    await team.dm("go");
    await team.shows("Wrong …");
    gate.resolve();
    await team.shows("Right.");
    expect(team.texts()).toEqual(["Right."]);
  });

  test("a run that begins to wait says so in place of its draft, and answers later", async () => {
    const gate = deferred();
    const asking = { text: "One moment", ...call("refund"), stall: { after: 1, until: gate.promise } };
    const team = await slackTenant(world, sequence(asking, { text: "Refunded." }), (config, channel) => {
      streaming(config, channel);
      channel.notices = { waiting: "Asking <!here>." };
      withTool("refund", { approval: { by: ["manager"] } })(config);
    });
    await team.dm("Refund 7");
    await team.shows("One moment …");
    gate.resolve();
    await team.shows("Asking &lt;!here&gt;.");
    await team.decide((await team.pending())[0].id);
    await team.shows("Refunded.");
    expect(team.texts("DANA")).toEqual(["Asking &lt;!here&gt;.", "Refunded."]);
  });

  test("more slow replies than a channel has slots hold up no other", async () => {
    const gate = deferred();
    const slow = { text: ["Slow", " done."], stall: { after: 1, until: gate.promise } };
    const script = (request) => (request.messages.at(-1).text === "slow" ? slow : echo(request));
    const team = await slackTenant(world, script, streaming);
    for (let at = 0; at < 12; at++) await team.slack.say({ user: `U${at}`, channel: `D${at}`, text: "slow" });
    await until(() => team.model.requests.length === 12);
    await team.dm("quick");
    await team.shows("Re: quick");
    gate.resolve();
    await until(() => team.texts().filter((text) => text === "Slow done.").length === 12);
    expect(team.texts()).toHaveLength(13);
  });
});
