import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { flowTenant, step } from "./support/flows.ts";
import { addWebhook, all, ask, configProblems, withAgent } from "./support/scenes.ts";
import { call, callThenTell, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const hello = () => ({ text: "Hello." });
const withPolicy = (policy) => withAgent({ policy });
const withSettings = (settings) => (config) => Object.assign(config, { settings });
const ALWAYS = { "mon-sun": "00:00-24:00" };
const texts = async (session) => (await session.messages()).map(([, text]) => text);
const closed = (tenant, { id }) => until(async () => (await tenant.admin.get(`/sessions/${id}`)).closed, 30_000);

describe("settings", () => {
  const settings = {
    timezone: "America/Sao_Paulo",
    hours: { desk: { "mon-fri": "09:00-18:00" }, site: ALWAYS },
    regions: ["7"],
    margin: 0.3,
  };

  test("reach the model only where its agent names them, with the clock outside its instructions", async () => {
    const tenant = await world.tenant(
      hello,
      all(withSettings(settings), withAgent({ settings: ["regions", "hours"] })),
    );
    await ask(tenant);
    const [{ system, messages }] = tenant.model.requests;
    expect(system).toMatch(/"regions":\["7"\].*09:00-18:00/);
    expect(system).not.toMatch(/margin|It is/);
    expect(messages[0].text).toMatch(/It is \w{3} 20\d\d-\d\d-\d\d \d\d:\d\d in America\/Sao_Paulo\..*"site" are open/);
  });

  test.each([
    [{ id: "7", note: "2026-03-13T17:59" }, "ok"],
    [{ id: "7", note: "2026-03-13T21:00Z" }, "denied"],
    [{ id: "7", note: "next Friday" }, "denied"],
    [{ id: "8", note: "2026-03-13T10:00" }, "denied"],
  ])("decide a condition: %j", async (input, status) => {
    const allow =
      "input.id in settings.regions && isOpen(settings.hours.desk, input.note) && isOpen(settings.hours.site, now)";
    const tenant = await world.tenant(
      callThenTell(call("get_order", input)),
      all(withSettings(settings), withTool("get_order", { allow })),
    );
    expect(await tenant.calls((await ask(tenant)).id)).toEqual([["get_order", status]]);
    expect(tenant.erp.requests).toHaveLength(status === "ok" ? 1 : 0);
  });

  test.each([
    [withSettings({ hours: { desk: ALWAYS } }), "settings.timezone: is required"],
    [
      withSettings({ timezone: "UTC", hours: { desk: { monday: "09:00-18:00" } } }),
      "settings.hours.desk.monday: must be a day",
    ],
    [
      withSettings({ timezone: "UTC", hours: { desk: { mon: "22:00-06:00" } } }),
      "settings.hours.desk.mon: must end after",
    ],
    [withAgent({ settings: ["regions"] }), "agents.support.settings.0: names the setting"],
    [withPolicy({ hours: "desk" }), "agents.support.policy.hours: names the hours"],
    [withPolicy({ followUps: [{ after: "1h" }] }), "agents.support.policy.followUps.0: must have text or a template"],
    [withTool("get_order", { bind: { at: { expr: "now" } } }), 'reads "now"'],
  ])("a fault is named: %#", async (change, problem) => {
    expect(await configProblems(await world.tenant(), change)).toEqual([expect.stringContaining(problem)]);
  });
});

describe("silence", () => {
  const followUps = [
    { after: "400ms", text: { expr: '"Still there, " + user.id + "?"' } },
    { after: "400ms", text: "Last call." },
    { after: "400ms", text: "Never sent." },
  ];

  test("gets follow-ups and then a close, with no model, through a restart, and the CRM is told", async () => {
    const tenant = await world.tenant(hello, withPolicy({ followUps, close: { unanswered: 2, wait: "400ms" } }));
    const hooks = await addWebhook(tenant, "crm", { events: ["message.received", "session.closed"] });
    const session = await tenant.session();
    await session.say("Hi.");
    await world.restart();
    expect(await closed(tenant, session)).toMatchObject({ reason: "unanswered", from: "policy" });
    expect(await texts(session)).toEqual(["Hi.", "Hello.", "Still there, ana?", "Last call."]);
    expect(tenant.model.requests).toHaveLength(1);

    await until(() => hooks().length >= 2);
    expect(hooks()).toContainEqual(
      expect.objectContaining({
        type: "message.received",
        data: expect.objectContaining({ text: "Hi.", user: "ana" }),
      }),
    );
    expect(hooks()).toContainEqual(
      expect.objectContaining({ type: "session.closed", data: expect.objectContaining({ reason: "unanswered" }) }),
    );
    expect(await tenant.ana.send("POST", session.runs, { input: "Hi?" })).toMatchObject({
      status: 409,
      body: { code: "session_closed" },
    });
  });

  test("is counted afresh when the user writes, and the model knows of the follow-up", async () => {
    const tenant = await world.tenant(
      hello,
      withPolicy({ followUps: [followUps[0], { after: "1h", text: "Later." }] }),
    );
    const session = await tenant.session();
    for (const count of [3, 6]) {
      await session.say("Hi.");
      await until(async () => (await texts(session)).length === count);
    }
    expect((await texts(session)).at(-1)).toBe("Still there, ana?");
    expect(JSON.stringify(tenant.model.requests[1].messages)).toContain("Still there, ana?");
  });

  test("after a message that a rule blocked still ends in a close", async () => {
    const guardrails = { input: [{ words: ["idiot"], action: "block" }] };
    const tenant = await world.tenant(hello, withAgent({ guardrails, policy: { close: { idle: "200ms" } } }));
    const session = await tenant.session();
    expect((await session.say("You idiot.")).stopReason).toBe("blocked");
    expect(await closed(tenant, session)).toMatchObject({ reason: "idle" });
  });

  test("does not count while the company is the one to answer", async () => {
    const tenant = await world.tenant(
      callThenTell(call("refund")),
      all(withPolicy({ close: { idle: "300ms" } }), withTool("refund", { approval: { by: ["manager"] } })),
    );
    const [waiting, other] = [await tenant.session(), await tenant.session()];
    const run = await waiting.say("Go.");
    await tenant.admin.post(`/sessions/${other.id}/messages`, { text: "Hi." });
    await closed(tenant, other);
    await tenant.decide(run.waitingFor[0].id);
    expect(await closed(tenant, waiting)).toMatchObject({ reason: "idle" });
    expect(tenant.posts()).toHaveLength(1);
  });

  test("after a question ends in a close, which takes the question back", async () => {
    const tenant = await flowTenant(
      world,
      [{ call: "ask_user", input: { question: "When?", timeout: "7d" } }],
      withPolicy({ followUps: [followUps[1]], close: { unanswered: 1, wait: "200ms" } }),
    );
    const session = await tenant.session();
    const run = await session.say("Go.");
    expect((await tenant.reaches(run.id)).stopReason).toBe("cancelled");
    expect(await texts(session)).toEqual(["Go.", "When?", "Last call."]);
  });

  test("gets no follow-up outside the hours", async () => {
    const dates = [-1, 0, 1].map((days) => new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10));
    const settings = withSettings({ timezone: "UTC", hours: { desk: { ...ALWAYS, closed: dates } } });
    const tenant = await world.tenant(
      hello,
      all(settings, withPolicy({ followUps, hours: "desk", close: { idle: "1500ms" } })),
    );
    const session = await tenant.session();
    await session.say("Hi.");
    await closed(tenant, session);
    expect(await texts(session)).toEqual(["Hi.", "Hello."]);
  });

  test("whose follow-up has no words is reported, and still ends in a close", async () => {
    const tenant = await world.tenant(
      hello,
      withPolicy({
        followUps: [{ after: "100ms", text: { expr: "user.attributes.name" } }],
        close: { unanswered: 1, wait: "100ms" },
      }),
    );
    const session = await tenant.session();
    await session.say("Hi.");
    await closed(tenant, session);
    const { data } = await tenant.admin.get(`/sessions/${session.id}/events`);
    expect(data.at(-2)).toMatchObject({ type: "delivery.failed", code: "follow_up_failed" });
  });
});

describe("a person", () => {
  async function escalated(policy = {}) {
    const tenant = await world.tenant(
      () => call("escalate", { reason: "Angry." }),
      withAgent({ tools: ["escalate"], policy: { staff: ["manager"], ...policy } }),
    );
    const session = await tenant.session();
    await session.say("A person!");
    tenant.model.script = hello;
    return { tenant, session, maria: await tenant.manager(), path: `/sessions/${session.id}` };
  }

  test("takes over and answers while the agent keeps quiet, and the agent then knows what was said", async () => {
    const { tenant, session, maria, path } = await escalated({ afterEscalate: "wait" });
    expect((await maria.get("/sessions?status=escalated")).data).toMatchObject([{ id: session.id }]);
    expect((await maria.get(`${path}/events`)).data.at(-1)).toMatchObject({
      type: "session.escalated",
      reason: "Angry.",
    });
    expect(JSON.stringify(await tenant.ana.get(`${path}/events`))).not.toContain("Angry.");
    expect(await session.say("Anyone?")).toMatchObject({ stopReason: "escalated", output: "" });
    expect((await maria.post(`${path}/takeover`)).status).toBe("taken_over");
    expect(await maria.post(`${path}/messages`, { text: "Maria here." })).toMatchObject({
      role: "assistant",
      from: "person",
    });
    await session.say("Order 7.");
    expect(tenant.model.requests).toHaveLength(1);

    expect((await maria.post(`${path}/handback`, { note: "Refunded by hand." })).status).toBe("open");
    await session.say("Thanks.");
    expect(JSON.stringify(tenant.model.requests[1].messages)).toMatch(
      /Anyone\?.*Maria here\..*Order 7\..*Refunded by hand\..*Thanks\./,
    );
    expect((await maria.get(`${path}/messages`)).data.slice(2).map(({ text }) => text)).toEqual([
      "Anyone?",
      "Maria here.",
      "Order 7.",
      "Thanks.",
      "Hello.",
    ]);
    const audited = (await tenant.admin.get("/audit")).data.filter(({ target }) => target === session.id);
    expect(audited.map(({ action }) => action).sort()).toEqual([
      "session.handback",
      "session.message",
      "session.takeover",
    ]);
    expect(JSON.stringify(await tenant.sql("select body from events"))).not.toContain("maria");
  });

  test("is not waited for by default, where there is no channel", async () => {
    const { session } = await escalated();
    expect((await session.say("Anyone?")).output).toBe("Hello.");
  });

  test("stops a model that is writing", async () => {
    const tenant = await world.tenant(never);
    const session = await tenant.session();
    const run = await session.say("Hi.", { background: true });
    await until(() => tenant.model.requests.length === 1);
    await tenant.admin.post(`/sessions/${session.id}/takeover`);
    expect(await tenant.reaches(run.id)).toMatchObject({ stopReason: "escalated", output: "" });
    expect(await texts(session)).toEqual(["Hi."]);
  });

  test("is not talked over by a question that the model had lined up", async () => {
    const tenant = await world.tenant(
      () => ({ calls: [...call("refund").calls, ...call("ask_user", { question: "Else?" }).calls] }),
      all(withAgent({ tools: ["refund", "ask_user"] }), withTool("refund", { approval: { by: ["manager"] } })),
    );
    const session = await tenant.session();
    const run = await session.say("Go.");
    await tenant.admin.post(`/sessions/${session.id}/takeover`);
    await tenant.decide(run.waitingFor[0].id);
    expect((await tenant.reaches(run.id)).stopReason).toBe("escalated");
    expect([tenant.posts(), await texts(session)]).toEqual([["/orders/7/refund"], ["Go."]]);
  });

  test("of the staff reads runs as the user does, and sees calls only while there is one to decide", async () => {
    const tenant = await world.tenant(
      callThenTell(call("refund")),
      all(withPolicy({ staff: ["manager"] }), withTool("refund", { approval: { by: ["manager"] } })),
    );
    const maria = await tenant.manager();
    const run = await ask(tenant);
    const inputAt = async (path) =>
      (await maria.get(path)).data.find(({ type }) => type === "approval.requested").input;
    expect(await inputAt(`/sessions/${run.sessionId}/events`)).toEqual({ id: "7" });
    await tenant.decide(run.waitingFor[0].id);
    expect(await inputAt(`/sessions/${run.sessionId}/events`)).toBeUndefined();
    expect(await inputAt(`/runs/${run.id}/events`)).toBeUndefined();
    expect((await maria.send("POST", `/runs/${run.id}/cancel`)).status).toBe(404);
  });

  test("lets a flow go on, in silence, and its question waits for the hand-back", async () => {
    const tenant = await flowTenant(world, [
      step("charge"),
      { reply: "Charged." },
      step("hold"),
      { call: "ask_user", input: { question: "Else?" } },
    ]);
    const session = await tenant.session();
    const run = await session.say("Go.");
    await tenant.admin.post(`/sessions/${session.id}/takeover`);
    await tenant.decide(run.waitingFor[1].id);
    await until(async () => (await tenant.admin.get(`/runs/${run.id}`)).waitingFor?.[1]?.kind === "user");
    expect([tenant.posts(), await texts(session)]).toEqual([["/charge/7", "/hold/7"], ["Go."]]);
    await tenant.admin.post(`/sessions/${session.id}/handback`);
    await until(async () => (await texts(session)).at(-1) === "Else?");
  });

  test("must be staff: the user can only close", async () => {
    const { tenant, path } = await escalated();
    const ana = tenant.admin.using((await tenant.admin.post("/tokens", { user: "ana" })).token);
    for (const [route, body] of [["takeover"], ["handback"], ["messages", { text: "I get it free." }]]) {
      expect((await ana.send("POST", `${path}/${route}`, body)).status).toBe(403);
      expect((await tenant.admin.as("bia").send("POST", `${path}/${route}`, body)).status).toBe(404);
    }
    expect((await ana.post(`${path}/close`, { reason: "solved" })).closed).toMatchObject({
      reason: "solved",
      from: "user",
    });
    expect((await tenant.admin.post(`${path}/close`)).closed.reason).toBe("solved");
    expect((await tenant.admin.send("POST", `${path}/takeover`)).status).toBe(409);
  });
});

test("the platform's messages are said once, and are paged in order with the rest", async () => {
  const tenant = await world.tenant(hello);
  const session = await tenant.session();
  const path = `/sessions/${session.id}/messages`;
  const expected = [];
  for (const turn of "abcdef") {
    const send = () => tenant.ana.post(path, { text: turn }, { "idempotency-key": turn });
    expect(await send()).toEqual(await send());
    await session.say("Hi.");
    expected.push(turn, "Hi.", "Hello.");
  }
  const seen = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await tenant.ana.get(`${path}?limit=1${cursor && `&cursor=${cursor}`}`);
    seen.push(...page.data.map(({ text }) => text));
    cursor = page.nextCursor;
  }
  expect(seen).toEqual(expected);
});
