import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { personalData } from "../src/capabilities.ts";
import { ANA, texts, whatsappTenant } from "./support/whatsapp.ts";
import { useWorld } from "./support/world.ts";

const world = useWorld();

const YESTERDAY = () => Date.now() - 25 * 3_600_000;
const HELLO = { template: "hello", params: ["Ana\nMaria"] };

async function dial(tenant, to = ANA.phone, user = "lead-7") {
  const { id } = await tenant.admin.as(user).post("/sessions", { agent: "support", channel: "zap", to });
  return { id, post: (body) => tenant.admin.send("POST", `/sessions/${id}/messages`, body) };
}

test("a long answer comes in WhatsApp's markup, in parts and in order, through 429s", async () => {
  const paragraphs = Array.from({ length: 9 }, (_, index) => `**Part ${index}** ${"word ".repeat(220).trim()}`);
  const { meta, ana } = await whatsappTenant(world, { script: () => ({ text: paragraphs.join("\n\n") }) });
  meta.faults.push(
    { status: 429, code: 130429, retryAfter: 2 },
    undefined,
    { status: 400, code: 130429 },
    { status: 503, code: 131016 },
  );
  await ana.say("Tell me all.");
  expect((await texts(ana, 3)).join("\n\n")).toBe(paragraphs.join("\n\n").replaceAll("**", "*"));
  expect(meta.attempts).toHaveLength(6);
  expect(meta.attempts[1].at - meta.attempts[0].at).toBeGreaterThanOrEqual(2_000);
});

test("a part waits a while for the one before it to be delivered, and statuses only move forward", async () => {
  const { meta, ana, deliveries, settled } = await whatsappTenant(world, {
    script: () => ({ text: "word ".repeat(1_000) }),
  });
  meta.statuses = [];
  await ana.say("Oi");
  await texts(ana, 2);
  expect(meta.attempts[1].at - meta.attempts[0].at).toBeGreaterThanOrEqual(1_900);
  const [first] = ana.received();
  await meta.notify(
    ...["read", "delivered", "sent", "read"].map((status) => meta.statusOf(first, status)),
    meta.statusOf(first, "failed", 131026),
  );
  await settled();
  expect((await deliveries()).map(({ status }) => status)).toEqual(["read", "sent"]);
});

test("one recipient gets no more than a burst of 45, and holds up nobody else", async () => {
  const { meta, ana, tenant, deliveries, settled } = await whatsappTenant(world);
  await ana.say("One.");
  await settled();
  await tenant.sql(`
    insert into channel_outbox (id, channel, key, lane, kind, address, payload, status, sent_at)
    select gen_random_uuid(), channel, n, lane, kind, address, payload, 'read', now() - interval '1 minute'
    from channel_outbox, generate_series(1, 44) n where kind = 'said'`);
  await ana.say("Two.");
  await until(async () => (await deliveries("?status=pending")).length === 1);
  const bia = meta.person({ phone: "15550001111" });
  await bia.say("Hi.");
  await texts(bia, 1);
  expect(await texts(ana, 1)).toEqual(["Re: One."]);
});

test("a send whose answer is lost is not repeated if a status shows that it left, and is if none does", async () => {
  const { meta, ana, deliveries, settled } = await whatsappTenant(world, { confirmWithin: "3s" });
  meta.faults.push("lose", "drop");
  await ana.say("One.");
  await settled();
  await ana.say("Two.");
  await settled();
  expect(await texts(ana, 2)).toEqual(["Re: One.", "Re: Two."]);
  expect((await deliveries()).map(({ attempts }) => attempts)).toEqual([1, 2]);
});

test("a failure, at once or later, is shown to admins and in the session, and can be retried", async () => {
  const { meta, ana, tenant, sessions, deliveries, settled } = await whatsappTenant(world);
  meta.faults.push({ status: 401, code: 190 }, { failLater: 131026 });
  for (const text of ["One.", "Two.", "Three."]) {
    await ana.say(text);
    await settled();
  }
  await until(async () => (await deliveries("?status=failed")).length === 2);
  const failed = await deliveries("?status=failed");
  expect(failed.map(({ failure }) => failure.code)).toEqual(["190", "131026"]);
  const told = async () =>
    (await tenant.admin.get(`/sessions/${(await sessions())[0].id}/events?limit=500`)).data.filter(
      ({ type }) => type === "delivery.failed",
    );
  await until(async () => (await told()).length === 2);

  await tenant.admin.post(`/deliveries/${failed[0].id}/retry`);
  expect(await texts(ana, 2)).toEqual(["Re: Three.", "Re: One."]);
  expect((await tenant.admin.send("POST", `/deliveries/${failed[0].id}/retry`)).body.code).toBe("not_failed");
  expect(await told()).toHaveLength(2);
});

test.each([
  ["with", "+55 (21) 98765-4321", "552187654321"],
  ["without", "552187654321", "5521987654321"],
])(
  "the business writes first, dialling %s the ninth digit, and the reply reaches that session",
  async (_, to, phone) => {
    const { meta, tenant, sessions } = await whatsappTenant(world, { language: "pt_BR" });
    meta.statuses = [];
    const lead = meta.person({ phone, dialled: to.replace(/\D/g, "") });
    const session = await dial(tenant, to);
    expect((await session.post({ text: "Oi" })).body.code).toBe("window_closed");
    await session.post(HELLO);
    expect(await texts(lead, 1)).toEqual(["Olá, Ana Maria! Podemos falar?"]);
    expect(lead.received()[0].request.template.language).toEqual({ code: "pt_BR" });

    await lead.say("Sim");
    expect((await texts(lead, 2))[1]).toBe("Re: Sim");
    expect(lead.received()[1].request.to).toBe(`+${lead.account.phone}`);
    expect((await sessions()).map(({ id, user }) => [id, user])).toEqual([[session.id, "lead-7"]]);
    expect(JSON.stringify(tenant.model.requests[0].messages)).toMatch(/hello.*Maria/);
  },
);

test("only a backend chooses a recipient, and never one who is another user", async () => {
  const { tenant } = await whatsappTenant(world);
  await tenant.admin.put("/users/maria", { identities: { zap: "551187654321" } });
  const browser = tenant.admin.using((await tenant.admin.post("/tokens", { user: "ana" })).token);
  const open = async (client, body) => {
    const answer = await client.send("POST", "/sessions", { agent: "support", channel: "zap", ...body });
    return [answer.status, answer.body.errors?.[0].path ?? answer.body.code];
  };
  expect(await open(browser, { to: "15550001111" })).toEqual([403, "forbidden"]);
  expect(await open(tenant.ana, { to: ANA.phone })).toEqual([409, "identity_taken"]);
  for (const to of ["011 98765-4321", "hello", undefined]) expect(await open(tenant.ana, { to })).toEqual([422, "to"]);
  expect(await open(tenant.ana, { channel: "none", to: ANA.phone })).toEqual([422, "channel"]);
  expect(await open(tenant.ana, { channel: undefined, to: ANA.phone })).toEqual([422, "channel"]);
  expect((await tenant.admin.get("/sessions")).data).toEqual([]);
  expect(await open(tenant.admin.as("maria"), {})).toEqual([201, undefined]);
});

test("outside the window, with no template, an answer fails visibly and Meta is not asked", async () => {
  const { meta, ana, deliveries, settled } = await whatsappTenant(world);
  await ana.say("Oi", YESTERDAY());
  await settled();
  expect((await deliveries()).map(({ status, failure }) => [status, failure.code])).toEqual([
    ["failed", "window_closed"],
  ]);
  expect(meta.attempts).toEqual([]);
});

test("outside the window, the channel's template goes once, and the texts follow when the user writes", async () => {
  const { ana, deliveries, settled } = await whatsappTenant(world, { template: { name: "news" } });
  const at = YESTERDAY();
  for (const text of ["One.", "Two."]) {
    await ana.say(text, at);
    await settled();
  }
  expect(await deliveries("?status=held")).toHaveLength(2);
  await ana.say("Yes?");
  expect(await texts(ana, 4)).toEqual(["We have news.", "Re: One.", "Re: Two.", "Re: Yes?"]);
});

test("when Meta says afterwards that the window had closed, a template carries the text", async () => {
  const { meta, ana } = await whatsappTenant(world, { template: { name: "update", carriesText: true } });
  meta.faults.push({ failLater: 131047 });
  await ana.say("One.\nTwo.");
  expect(await texts(ana, 1)).toEqual(["An update: Re: One. Two."]);
  await ana.say("Thanks.");
  expect((await texts(ana, 2))[1]).toBe("Re: Thanks.");
});

test("after STOP nothing is sent until they write, and no template until they opt in", async () => {
  const { ana, tenant, settled } = await whatsappTenant(world);
  const session = await dial(tenant);
  await ana.say(" Parar! ");
  expect(await texts(ana, 1)).toEqual(["You will get no more messages from us, unless you write to us."]);
  for (const body of [{ text: "Wait!" }, HELLO]) expect((await session.post(body)).body.code).toBe("opted_out");
  await tenant.admin.as("lead-7").post(`/sessions/${session.id}/runs`, { input: "From the API." });
  await settled();

  await ana.say("Don't stop now.");
  expect((await texts(ana, 2)).slice(1)).toEqual(["Re: Don't stop now."]);
  expect((await session.post(HELLO)).body.code).toBe("opted_out");
  await ana.say("START");
  await texts(ana, 3);
  await session.post(HELLO);
  expect((await texts(ana, 4))[3]).toMatch(/^Olá/);
});

test("a marketing opt-out stops templates, by preference or by error, whatever the order of arrival", async () => {
  const { meta, tenant, deliveries, settled } = await whatsappTenant(world);
  const session = await dial(tenant);
  const prefer = async (value, timestamp) => {
    const preference = { wa_id: ANA.phone, category: "marketing_messages", value, timestamp };
    await meta.notify(meta.change("user_preferences", { user_preferences: [preference] }));
    await settled();
    return (await session.post(HELLO)).body.code;
  };
  expect(await prefer("stop", 2_000)).toBe("opted_out");
  expect(await prefer("resume", 1_000)).toBe("opted_out");
  meta.faults.push({ failLater: 131050 });
  expect(await prefer("resume", 3_000)).toBeUndefined();
  await until(async () => (await deliveries("?status=failed")).length === 1);
  expect((await session.post(HELLO)).body.code).toBe("opted_out");
  expect(meta.messages).toEqual([]);
});

test("retention takes what was said, and leaves the opt-out", async () => {
  const { ana, tenant, deliveries, settled } = await whatsappTenant(world);
  for (const text of ["Oi", "stop"]) {
    await ana.say(text);
    await settled();
  }
  expect(await deliveries()).toHaveLength(2);
  await tenant.sql("update channel_inbox set received_at = now() - interval '9 days'");
  await world.server.services.store.expire(
    await tenant.ref(),
    { sessions: new Date(Date.now() + 1_000) },
    personalData,
  );
  expect(await tenant.sql("select from channel_inbox union all select from channel_outbox")).toEqual([]);
  expect(await tenant.sql("select opted_out from channel_contacts")).toEqual([{ opted_out: true }]);
});

test.each([
  [{ phoneNumberId: 106540352242922 }, "channels.zap.phoneNumberId: must be a string; in YAML, quote it"],
  [{ token: "EAAG" }, "channels.zap.token: must be { secret"],
  [{ agent: "nobody" }, "channels.zap.agent"],
  [{ notices: { approve: "OK", reject: "OK" } }, "channels.zap.notices.reject: must differ from approve"],
])("a config with %j is refused", async (settings, message) => {
  await expect(whatsappTenant(world, settings)).rejects.toThrow(message);
});
