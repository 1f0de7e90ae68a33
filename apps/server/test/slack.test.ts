import { sequence, startTarget, until } from "@arreio/testkit";
import { describe, expect, onTestFinished, test } from "vitest";
import { CURRENT, startMcp, withMcp } from "./support/mcp.ts";
import { connectThen, protect } from "./support/oauth.ts";
import { echo, manifest, slackTenant } from "./support/slack.ts";
import { call, callThenTell, deferred, useWorld, withBuiltIns } from "./support/world.ts";

const world = useWorld();
const lastAsked = ({ model }) => model.requests.at(-1).messages.map(({ text }) => text);

describe("the hook", () => {
  test("answers Slack's challenge", async () => {
    const { slack } = await slackTenant(world);
    const { status, body } = await slack.deliver({ type: "url_verification", challenge: "3eZb/rw1" });
    expect([status, JSON.parse(body)]).toEqual([200, { challenge: "3eZb/rw1" }]);
  });

  test("refuses what is unsigned, signed with another secret or stale, and keeps none of it", async () => {
    const team = await slackTenant(world);
    const { slack } = team;
    const [event] = slack.write({ user: "UANA", channel: "DANA", text: "Hi" }).events;
    const answers = [
      await fetch(slack.requestUrl(), { method: "POST", body: JSON.stringify(event) }),
      await slack.deliver(event, { secret: "another" }),
      await slack.deliver({ type: "url_verification", challenge: "x" }, { secret: "another" }),
      await slack.deliver(event, { at: Date.now() - 310_000 }),
      await slack.deliver(event, { at: Date.now() + 310_000 }),
      await slack.send(JSON.stringify(event), { "x-slack-signature": "v0=abc" }),
    ];
    expect(answers.map(({ status }) => status)).toEqual(answers.map(() => 401));
    expect(await team.sql("select from channel_inbox")).toEqual([]);
  });

  test("acknowledges events that it has no use for, and refuses a body that is none", async () => {
    const { slack } = await slackTenant(world);
    for (const body of [{ type: "app_rate_limited" }, { type: "event_callback", event: { type: "pin_added" } }])
      expect((await slack.deliver(body)).status).toBe(200);
    expect((await slack.send("{", { "content-type": "application/json" })).status).toBe(400);
  });

  test("acknowledges while the model is still at work", async () => {
    const gate = deferred();
    const team = await slackTenant(world, async (request) => gate.promise.then(() => echo(request)));
    await team.dm("one");
    await until(() => team.model.requests.length);
    await team.dm("two");
    expect(team.texts()).toEqual([]);
    gate.resolve();
    await team.posts(2);
    expect(team.texts()).toEqual(["Re: one", "Re: two"]);
  });
});

describe("each message is answered once", () => {
  test.each([
    ["both events of a mention", ([mention, message]) => [[mention], [message]]],
    ["both, in the other order", ([mention, message]) => [[message], [mention]]],
    ["a retry alone", ([mention]) => [[mention, { retry: 1 }]]],
    ["the original and its retries", (events) => [0, 1, 2].flatMap((retry) => events.map((one) => [one, { retry }]))],
  ])("%s", async (_, copiesOf) => {
    const team = await slackTenant(world);
    const { ts, events } = team.slack.write({ user: "UANA", channel: "CSALES", text: `${team.bot} hello` });
    for (const copy of copiesOf(events)) expect((await team.slack.deliver(...copy)).status).toBe(200);
    await team.posts(1);
    await Promise.all(events.map((event) => team.slack.deliver(event, { retry: 3 })));
    await team.settled();
    expect(team.slack.posts()).toMatchObject([{ channel: "CSALES", thread_ts: ts, text: "Re: hello" }]);
    expect(team.model.requests).toHaveLength(1);
  });

  test("a burst that arrives out of order is one turn, in the order of writing", async () => {
    const team = await slackTenant(world, echo, (_, channel) => Object.assign(channel, { burst: "2s" }));
    const written = ["one", "two", "three"].map((text) => team.slack.write({ user: "UANA", channel: "DANA", text }));
    for (const at of [2, 0, 1, 0]) await team.slack.deliver(written[at].events[0]);
    expect(await team.posts(1)).toMatchObject([{ text: "Re: one\ntwo\nthree", thread_ts: undefined }]);
  });

  test("a reply that overtakes the mention which opened its thread", async () => {
    const team = await slackTenant(world);
    const mention = team.slack.write({ user: "UANA", channel: "CSALES", text: `${team.bot} first` });
    await team.slack.say({ user: "UBOB", channel: "CSALES", thread: mention.ts, text: "second" });
    await team.slack.deliver(mention.events[0]);
    await team.posts(2);
    expect(team.texts().sort()).toEqual(["Re: first", "Re: second"]);
  });

  test("a message that was ignored, and then edited to mention the bot", async () => {
    const team = await slackTenant(world);
    const root = await team.slack.say({ user: "UANA", channel: "CSALES", text: "lunch?" });
    const ts = await team.slack.say({ user: "UBOB", channel: "CSALES", thread: root, text: "where?" });
    await team.settled();
    expect((await team.admin.get("/users")).data).toEqual([]);

    const edited = { user: "UBOB", channel: "CSALES", ts, thread_ts: root, text: `${team.bot} where?` };
    await team.slack.deliver(team.slack.workspace.eventsOf(edited)[0]);
    expect(await team.posts(1)).toMatchObject([{ text: "Re: where?", thread_ts: root }]);
  });
});

describe("conversations", () => {
  test("a DM is one session, answered where the person wrote", async () => {
    const team = await slackTenant(world);
    await team.dm("a\u0000b a\ud83db");
    const [first] = await team.posts(1);
    await team.dm("1 &lt; 2", { thread: first.ts });
    expect((await team.posts(2))[1]).toMatchObject({ text: "Re: 1 &lt; 2", thread_ts: first.ts });
    expect(lastAsked(team)).toEqual([expect.stringMatching(/^a.?b a.b$/), expect.any(String), "1 < 2"]);
  });

  test("in a thread, each sender has their own session and rights", async () => {
    const team = await slackTenant(world, echo, (config) =>
      Object.assign(config.roles.customer, { tools: ["get_order"] }),
    );
    await team.map("maria", "UMARIA", ["manager"]);
    const thread = await team.slack.say({ user: "UMARIA", channel: "GPRIVATE", text: `${team.bot} mine` });
    await team.posts(1);
    await team.slack.say({ user: "UBOB", channel: "GPRIVATE", thread, text: "me too" });
    await team.posts(2);
    await team.slack.say({ user: "UMARIA", channel: "GPRIVATE", thread, text: "again" });
    expect((await team.posts(3)).map(({ thread_ts }) => thread_ts)).toEqual([thread, thread, thread]);

    expect(team.model.requests.map(({ tools, messages }) => [tools, messages.map(({ text }) => text)])).toEqual([
      [["get_order", "refund"], ["mine"]],
      [["get_order"], ["me too"]],
      [
        ["get_order", "refund"],
        ["mine", "Re: mine", "again"],
      ],
    ]);
    const users = (await team.admin.get("/sessions")).data.map(({ user }) => user);
    expect(users.sort()).toEqual(["maria", expect.stringMatching(/^team:/)]);
  });

  test("bots, edits, Slack's remarks and talk among people get no answer", async () => {
    const team = await slackTenant(world);
    const { slack, bot } = team;
    const thread = await slack.say({ user: "UANA", channel: "CSALES", text: `${bot} hi` });
    await team.posts(1);
    const inThread = { channel: "CSALES", thread };
    for (const writing of [
      { ...inThread, user: "UOTHERBOT", text: `${bot} ping`, fields: { bot_id: "BOTHER" } },
      { ...inThread, user: slack.botUser, text: "my own, with no bot_id" },
      { ...inThread, user: "UANA", text: "<@UBOB> what do you think?" },
      { ...inThread, user: "UBOB", text: "has joined", fields: { subtype: "channel_join" } },
      { channel: "DANA", user: "UANA", text: "edited", fields: { subtype: "message_changed" } },
      { channel: "DANA", user: "USLACKBOT", text: "A reminder" },
      { channel: "CSALES", user: "UANA", text: "lunch?" },
    ])
      await slack.say(writing);
    await team.settled();
    expect(team.model.requests).toHaveLength(1);
  });

  test("with threads: mentions, a reply needs a mention", async () => {
    const team = await slackTenant(world, echo, (_, channel) => Object.assign(channel, { threads: "mentions" }));
    const thread = await team.slack.say({ user: "UANA", channel: "CSALES", text: team.bot });
    await team.posts(1);
    await team.slack.say({ user: "UANA", channel: "CSALES", thread, text: "aside" });
    await team.slack.say({ user: "UANA", channel: "CSALES", thread, text: `and you, ${team.bot}` });
    await team.posts(2);
    expect(team.texts()).toEqual(["Re: [a message with no text]", "Re: and you,"]);
  });

  test("someone with no access is told so in private, and only when they address the bot", async () => {
    const team = await slackTenant(world, echo, (config) => Object.assign(config, { defaultRoles: [] }));
    await team.map("maria", "UMARIA", ["manager"]);
    const thread = await team.slack.say({ user: "UMARIA", channel: "CSALES", text: `${team.bot} hi` });
    await team.posts(1);
    await team.slack.say({ user: "UGUEST", channel: "CSALES", thread, text: "nice" });
    await team.slack.say({ user: "UBOB", channel: "CSALES", thread, text: `${team.bot} hi` });
    await team.settled();
    expect(await team.whispers(1)).toEqual([
      { channel: "CSALES", user: "UBOB", text: expect.stringMatching(/access/) },
    ]);
    expect(team.model.requests).toHaveLength(1);
  });

  test("a question is asked in the thread, and the next message answers it", async () => {
    const team = await slackTenant(world, callThenTell(call("ask_user", { question: "Which order?" })), withBuiltIns);
    const thread = await team.slack.say({ user: "UANA", channel: "CSALES", text: `${team.bot} refund it` });
    await team.shows("Which order?");
    await team.slack.say({ user: "UANA", channel: "CSALES", thread, text: "4471" });
    expect((await team.posts(2))[1]).toMatchObject({ text: expect.stringContaining("4471"), thread_ts: thread });
  });

  test("a link to connect an account is shown to its user, and not to the channel", async () => {
    const mcp = await startMcp(CURRENT);
    await protect(mcp);
    const team = await slackTenant(world, connectThen(call("crm__find")), withMcp({ url: mcp.url, oauth: {} }));
    await team.slack.say({ user: "UANA", channel: "CSALES", text: `${team.bot} find her` });
    const [whisper] = await team.whispers(1);
    const [run] = (await team.admin.get("/runs")).data;
    expect(whisper).toEqual({ channel: "CSALES", user: "UANA", text: `<${run.waitingFor[0].url}>` });
    expect(team.texts()).toEqual([]);
  });

  test("a link that a sub-agent waits for is shown once, though its caller waits for it too", async () => {
    const mcp = await startMcp(CURRENT);
    await protect(mcp);
    const script = sequence(call("ask_clerk", { task: "Find her." }), call("crm", {}));
    const team = await slackTenant(world, script, (config) => {
      withMcp({ url: mcp.url, oauth: {} })(config);
      config.tools.ask_clerk = { type: "delegate", description: "Asks the clerk.", agent: "clerk" };
      config.agents.clerk = { instructions: "Find people.", tools: ["crm"] };
      config.agents.support.tools = ["ask_clerk"];
      config.roles.customer.agents.push("clerk");
    });
    await team.dm("Find her.");
    await team.whispers(1);
    await team.settled();
    expect(team.slack.workspace.ephemerals).toHaveLength(1);
  });

  test("erasing a sender leaves nothing of theirs", async () => {
    const team = await slackTenant(world);
    await team.dm("my-own-words");
    await team.posts(1);
    await team.settled();
    const [{ id }] = (await team.admin.get("/users")).data;
    const held = async () => {
      const tables = await team.sql("select tablename from pg_tables where schemaname = current_schema()");
      const rows = await Promise.all(tables.map(({ tablename }) => team.sql(`select t::text from ${tablename} t`)));
      return new Set(JSON.stringify(rows).match(/my-own-words|UANA|DANA/g));
    };
    expect((await held()).size).toBe(3);
    await team.admin.delete(`/users/${encodeURIComponent(id)}`);
    expect(await held()).toEqual(new Set());
  });

  test("a person's message reaches the thread, and after a close the next message opens a new session", async () => {
    const team = await slackTenant(world);
    await team.dm("one");
    await team.posts(1);
    const [{ id }] = (await team.admin.get("/sessions")).data;
    await team.admin.post(`/sessions/${id}/messages`, { text: "From **us**, <!here>" });
    await team.shows("From *us*, &lt;!here&gt;");
    await team.admin.post(`/sessions/${id}/close`, {});
    await team.dm("two");
    await team.shows("Re: two");
    expect(lastAsked(team)).toEqual(["two"]);
  });
});

describe("files", () => {
  const note = { name: "note.txt", type: "text/plain", content: "The code is 4471." };

  test.each([
    ["that comes with its address", note],
    ["that comes as an id alone", { ...note, withheld: true }],
    ["that is a web page", { ...note, name: "note.html", type: "text/html" }],
  ])("a file %s reaches the agent, after a failed download", async (_, file) => {
    const team = await slackTenant(world);
    team.slack.fail("download", { status: 503 });
    await team.dm("", { files: [file] });
    await team.posts(1);
    expect(lastAsked(team).join()).toContain("The code is 4471.");
  });

  test("Slack's sign-in page is not taken for the file", async () => {
    const team = await slackTenant(world);
    team.scopes.splice(team.scopes.indexOf("files:read"), 1);
    await team.dm("Read this", { files: [note] });
    await team.posts(1);
    expect(lastAsked(team).join()).toMatch(/^Read this.*files:read/s);
    expect(lastAsked(team).join()).not.toContain("DOCTYPE");
  });

  test("a file kept elsewhere is not fetched, and nor is one that is too large", async () => {
    const [team, elsewhere] = await Promise.all([slackTenant(world), startTarget()]);
    onTestFinished(elsewhere.close);
    const files = [{ url_private_download: `${elsewhere.url}/f` }, { size: 2 ** 30 }].map((fields) => ({
      ...note,
      fields,
    }));
    await team.dm("Read these", { files });
    await team.posts(1);
    expect(lastAsked(team).join()).toMatch(/not stored in Slack.*larger than 20 MB/s);
    expect(elsewhere.requests).toEqual([]);
  });
});

test("the manifest has each scope and event that is needed, and no other", async () => {
  const team = await slackTenant(world);
  const { slack } = team;
  const channels = ["DANA", "CSALES", "GPRIVATE", "GMGROUP"];
  const files = [{ name: "a.txt", type: "text/plain", content: "a", withheld: true }];
  for (const [at, channel] of channels.entries()) {
    slack.fail("chat.postMessage", { drop: "after" });
    const thread = await slack.say({ user: "UANA", channel, text: `${team.bot} hi`, files });
    await team.posts(2 * at + 1);
    await slack.say({ user: "UANA", channel, thread, text: "more" });
    await team.posts(2 * at + 2);
  }
  expect(await slack.react("UANA", slack.posts()[0], "white_check_mark")).toHaveLength(1);

  const { oauth_config, settings } = manifest;
  expect([...slack.scopesUsed].sort()).toEqual(oauth_config.scopes.bot);
  expect([...slack.workspace.happened].sort()).toEqual(settings.event_subscriptions.bot_events);
  expect(settings.interactivity).toEqual({ is_enabled: true, request_url: settings.event_subscriptions.request_url });
});

test("a config that names the channel for approvals, in place of its id, is refused", async () => {
  const { admin, config } = await slackTenant(world);
  config.channels.team.approvals = "#approvals";
  const { status, body } = await admin.send("PUT", "/config", config);
  expect([status, body.errors[0].path]).toEqual([422, "channels.team.approvals"]);
});
