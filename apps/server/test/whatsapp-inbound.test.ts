import { createHmac } from "node:crypto";
import { startTarget, startTranscriber, until } from "@arreio/testkit";
import { expect, onTestFinished, test } from "vitest";
import { attachmentsSeen } from "./support/files.ts";
import { ANA, addWhatsApp, echo, texts, WAITING, whatsappTenant } from "./support/whatsapp.ts";
import { call, callThenTell, deferred, useWorld, withTool } from "./support/world.ts";

const world = useWorld();

test("the handshake gives the bare challenge for the verify token, and for nothing else", async () => {
  const { meta, tenant } = await whatsappTenant(world);
  const shake = (token, url = meta.hookUrl()) =>
    fetch(`${url}?hub.mode=subscribe&hub.verify_token=${token}&hub.challenge=<b>7`);
  const answer = await shake("verify-me");
  expect([await answer.text(), answer.headers.get("content-type")]).toEqual(["<b>7", "text/plain; charset=utf-8"]);
  expect((await shake("wrong")).status).toBe(403);
  expect((await shake("verify-me", `${meta.hookUrl()}2`)).status).toBe(404);
  await tenant.admin.delete("/secrets/wa_verify");
  for (const token of ["", "undefined"]) expect((await shake(token)).status).toBe(403);
});

test("only a body that the app secret signed is taken", async () => {
  const { meta, ana, tenant } = await whatsappTenant(world);
  const body = JSON.stringify({ entry: [{ changes: [ana.write("text", { body: "Oi" })] }] });
  const sign = (text, secret = meta.appSecret) => `sha256=${createHmac("sha256", secret).update(text).digest("hex")}`;
  const post = async (text, signature?) => {
    const headers = { "content-type": "application/json", ...(signature && { "x-hub-signature-256": signature }) };
    return (await fetch(meta.hookUrl(), { method: "POST", body: text, headers })).status;
  };
  for (const signature of [undefined, "sha256=", sign(body, "other"), sign(`${body} `)])
    expect(await post(body, signature)).toBe(401);
  expect(await post("{", sign("{"))).toBe(400);
  for (const odd of ["null", "[]", '{"entry":[7,{"changes":[{"value":null}]}]}'])
    expect(await post(odd, sign(odd))).toBe(200);
  expect(await tenant.sql("select from channel_inbox")).toEqual([]);
  expect(await post(body, sign(body))).toBe(200);
  expect(await texts(ana, 1)).toEqual(["Re: Oi"]);
});

test("a stranger becomes a user with one session, sees typing, and is acknowledged while the model thinks", async () => {
  const thinking = deferred();
  const script = (request) => thinking.promise.then(() => echo(request));
  const { meta, ana, tenant, sessions, deliveries } = await whatsappTenant(world, { script });
  await ana.say("Olá 👋");
  await until(() => meta.typing.length === 1);
  expect((await ana.say("a\u0000b\ud83d")).status).toBe(200);
  thinking.resolve();
  const [first, second] = await texts(ana, 2);
  expect([first, second]).toEqual(["Re: Olá 👋", expect.stringMatching(/^Re: a.?b/)]);

  const [session, ...others] = await sessions();
  expect([session.channel, session.user, others]).toEqual(["zap", expect.stringMatching(/^zap:[\da-f-]{36}$/), []]);
  expect(await tenant.admin.get(`/users/${session.user}`)).toMatchObject({
    roles: ["customer"],
    attributes: { whatsapp: { name: "Ana", phone: `+${ANA.phone}` } },
  });
  await until(async () => (await deliveries("?status=delivered")).length === 2);
});

test("copies count once, and a burst that arrives out of order is one turn, in order", async () => {
  const { meta, ana, tenant, settled } = await whatsappTenant(world, { burst: "2s" });
  const [a, b, c] = ["one", "two", "three"].map((body, index) =>
    ana.write("text", { body }, Date.now() - 9_000 + index * 2_000),
  );
  await Promise.all([meta.notify(c), meta.notify(c, a, a), meta.notify(b)]);
  await texts(ana, 1);
  await meta.notify(a, b, c);
  await settled();
  expect(await texts(ana, 1)).toEqual(["Re: one\ntwo\nthree"]);
  expect(tenant.model.requests).toHaveLength(1);
});

test("a batch is walked whole: each sender, each of the app's numbers, and past what is odd", async () => {
  const { meta, tenant, settled } = await whatsappTenant(world);
  const second = await addWhatsApp(world, tenant, {}, "other", { phoneNumberId: "222" });
  const people = Array.from({ length: 12 }, (_, index) => meta.person({ phone: `1555000${1000 + index}` }));
  const elsewhere = second.person({ phone: "15550001000" });
  const foreign = people[0].write("text", { body: "Not ours." });
  foreign.value.metadata.phone_number_id = "333";
  await meta.notify(
    meta.change("messages", { messages: [{ type: "text" }, null] }),
    { field: "account_update", value: { event: "VERIFIED_ACCOUNT" } },
    foreign,
    elsewhere.write("text", { body: "Other." }),
    ...people.map((person) => person.write("text", { body: person.account.phone })),
  );
  await settled();
  for (const person of people) expect(await texts(person, 1)).toEqual([`Re: ${person.account.phone}`]);
  expect(await texts(elsewhere, 1)).toEqual(["Re: Other."]);
});

test("locations, cards, choices and unknown kinds reach the agent as text, and a reaction does not", async () => {
  const { meta, ana, tenant, settled } = await whatsappTenant(world);
  await meta.notify(
    ana.write("location", { latitude: -23.56, longitude: -46.65, name: "MASP", address: "Av. Paulista, 1578" }),
    ana.write("reaction", { message_id: "wamid.x", emoji: "👍" }),
    ana.write("contacts", [{ name: { formatted_name: "Bia" }, phones: [{ phone: "+55 11 5555-0000" }] }]),
    ana.write("button", { payload: "yes", text: "Sim" }),
    ana.write("interactive", { type: "list_reply", list_reply: { id: "2", title: "Tarde" } }),
    ana.write("unsupported", { type: "poll_creation" }),
  );
  await settled();
  expect(tenant.model.requests.map(({ messages }) => messages.at(-1).text.split("\n"))).toEqual([
    [
      "[Location: -23.56, -46.65; MASP; Av. Paulista, 1578]",
      "[Contact: Bia; +55 11 5555-0000]",
      "Sim",
      "Tarde",
      "[A message that cannot be read here]",
    ],
  ]);
});

test("a document, an image and a voice note become the user's attachments", async () => {
  const transcriber = await startTranscriber(() => ({ text: "Quero dois quartos." }));
  onTestFinished(transcriber.close);
  const adjust = (config) => {
    config.providers.speech = { type: "openai-compatible", baseUrl: `${transcriber.url}/v1` };
    config.files = { transcription: { provider: "speech", model: "whisper" } };
  };
  const { ana, tenant, sessions, settled } = await whatsappTenant(world, {
    script: () => ({ text: "Got it." }),
    adjust,
  });
  const voice = Buffer.concat([Buffer.from("OggS"), Buffer.alloc(24), Buffer.from("OpusHead"), Buffer.alloc(64)]);
  await ana.attach(
    "document",
    { type: "text/plain", content: Buffer.from("Net pay: 9000") },
    { filename: "../pay\nslip.txt", caption: "Here." },
  );
  await ana.attach("audio", { type: "audio/ogg; codecs=opus", content: voice }, { voice: true });
  await ana.attach("image", { type: "image/jpeg", content: Buffer.from("not a picture") });
  await settled();

  expect(attachmentsSeen(tenant)).toMatchObject({
    "payslip.txt": "Net pay: 9000",
    "voice-note.ogg": "[Transcribed from audio]\nQuero dois quartos.",
  });
  const files = (await tenant.admin.as((await sessions())[0].user).get("/files")).data.reverse();
  expect(files.map(({ name, type }) => [name, type])).toEqual([
    ["payslip.txt", "text/plain"],
    ["voice-note.ogg", "audio/ogg"],
    ["image.jpg", "image/jpeg"],
  ]);
});

test("a file that is gone, too large or at another host leaves a note, and the token goes nowhere else", async () => {
  const { meta, ana, tenant, settled } = await whatsappTenant(world);
  const other = await startTarget();
  onTestFinished(other.close);
  for (const send of [
    () => meta.notify(ana.write("image", { id: "1", caption: "Look." })),
    () => ana.attach("video", { type: "video/mp4", content: Buffer.alloc(21 * 1024 * 1024) }),
    () => ana.attach("image", { type: "image/png", content: Buffer.from("x"), url: `${other.url}/file` }),
  ]) {
    await send();
    await settled();
  }
  const note = (why) => `[A file was sent, but could not be received. ${why}]`;
  expect(tenant.model.requests.map(({ messages }) => messages.at(-1).text)).toEqual([
    `Look.\n${note("WhatsApp did not hand it over.")}`,
    note("It is larger than 20 MB."),
    note("WhatsApp did not hand it over."),
  ]);
  expect(other.requests).toEqual([]);
});

test("someone with no phone number is answered by their user id, and keeps their session when it changes", async () => {
  const { meta, sessions, settled } = await whatsappTenant(world);
  const bia = meta.person({ userId: "BR.111" });
  await bia.say("One.");
  await settled();
  bia.account.userId = "BR.222";
  await meta.notify(
    meta.change("user_id_update", { user_id_update: [{ user_id: { previous: "BR.111", current: "BR.222" } }] }),
  );
  await settled();
  await bia.say("Two.");
  await settled();
  bia.account.userId = "BR.333";
  await meta.notify(
    bia.write("system", { type: "user_changed_user_id", user_id: "BR.333", previous_user_id: "BR.222" }),
  );
  await bia.say("Three.");
  await texts(bia, 3);
  expect(bia.received().map(({ request }) => request.recipient)).toEqual(["BR.111", "BR.222", "BR.333"]);
  expect(await sessions()).toHaveLength(1);
});

test("a changed number keeps its session, and the old number's next owner is a stranger", async () => {
  const { meta, sessions, settled } = await whatsappTenant(world);
  const bia = meta.person({ phone: "15550001111" });
  await bia.say("One.");
  await settled();
  await meta.notify(bia.write("system", { type: "user_changed_number", wa_id: "15550002222" }));
  await settled();
  await meta.notify(meta.statusOf(bia.received()[0], "read"));
  await settled();
  bia.account.phone = "15550002222";
  await bia.say("Two.");
  await texts(bia, 2);
  expect(await sessions()).toHaveLength(1);
  const next = meta.person({ phone: "15550001111" });
  await next.say("Hi.");
  await texts(next, 1);
  expect(new Set((await sessions()).map(({ user }) => user)).size).toBe(2);
});

test("identities map a sender in any spelling, until the mapping is taken away", async () => {
  const { ana, tenant, sessions } = await whatsappTenant(world);
  await tenant.admin.put("/users/maria", { roles: ["manager"], identities: { zap: "+551187654321" } });
  await ana.say("One.");
  await texts(ana, 1);
  await tenant.admin.put("/users/maria", { identities: {} });
  await ana.say("Two.");
  await texts(ana, 2);
  expect((await sessions()).map(({ user }) => user)).toEqual(["maria", expect.stringMatching(/^zap:/)]);
});

test("someone who may not use the agent is told so, and reaches no model", async () => {
  const adjust = (config) => Object.assign(config, { defaultRoles: [] });
  const { ana, tenant } = await whatsappTenant(world, { adjust, notices: { noAccess: "Sem acesso." } });
  await ana.say("Oi");
  expect(await texts(ana, 1)).toEqual(["Sem acesso."]);
  expect(tenant.model.requests).toEqual([]);
  expect((await tenant.admin.get("/audit")).data.map(({ action }) => action)).toContain("channel.refuse");
});

test("after a session is closed or deleted, the next message opens another for the same user", async () => {
  const { ana, tenant, sessions, settled } = await whatsappTenant(world);
  await ana.say("One.");
  await settled();
  const [first] = await sessions();
  await tenant.admin.post(`/sessions/${first.id}/close`, {});
  await ana.say("Two.");
  await settled();
  await tenant.admin.delete(`/sessions/${(await sessions())[1].id}`);
  await ana.say("Three.");
  expect(await texts(ana, 3)).toEqual(["Re: One.", "Re: Two.", "Re: Three."]);
  expect((await sessions()).map(({ user, status }) => [user, status])).toEqual([
    [first.user, "closed"],
    [first.user, "open"],
  ]);
});

test("a requester approves by a button, once, and nobody else can", async () => {
  const adjust = withTool("refund", { approval: { by: ["requester"] } });
  const { meta, ana, tenant, settled } = await whatsappTenant(world, { script: callThenTell(call("refund")), adjust });
  await ana.say("Refund 7.");
  await texts(ana, 1);
  const [approve, reject] = ana.received()[0].buttons;
  expect([approve.title, reject.title]).toEqual(["Approve", "Reject"]);
  expect(ana.received()[0].text).toContain('{"id":"7"}');

  const bia = meta.person({ phone: "15550001111" });
  await bia.press(approve);
  expect(await texts(bia, 1)).toEqual(["You can't decide this request."]);
  expect(tenant.posts()).toEqual([]);

  await ana.press(approve);
  await texts(ana, 2);
  await ana.press(reject);
  await settled();
  expect((await texts(ana, 3))[2]).toBe("This request is no longer open.");
  expect(tenant.posts()).toEqual(["/orders/7/refund"]);
});

test("an approval that is a manager's gets no buttons, and a button that names it decides nothing", async () => {
  const adjust = withTool("refund", { approval: { by: ["manager"] } });
  const { ana, tenant } = await whatsappTenant(world, { script: callThenTell(call("refund")), adjust });
  await ana.say("Refund 7.");
  const { id } = await until(async () => (await tenant.pending())[0]);
  await texts(ana, 1);
  await ana.press({ id: `approval:${id}:yes`, title: "Approve" });
  expect(await texts(ana, 2)).toEqual([WAITING, "You can't decide this request."]);
  expect(ana.received()[0].buttons).toBeUndefined();
  expect(tenant.posts()).toEqual([]);
  await tenant.decide(id);
  expect((await texts(ana, 3))[2]).toContain("ok");
});

test("what was acknowledged waits for a channel that leaves the config and comes back", async () => {
  const { ana, tenant } = await whatsappTenant(world, { burst: "3s" });
  const { channels } = tenant.config;
  await ana.say("Oi");
  await tenant.apply((config) => Object.assign(config, { channels: {} }));
  const tasks = () =>
    world.server.services.store.db.backend.query("select from arreio_jobs.job where group_id like $1", [
      `${uid}/channels/%`,
    ]);
  const { uid } = await tenant.ref();
  await until(async () => (await tasks()).length === 0);
  expect(ana.received()).toEqual([]);
  await tenant.apply((config) => Object.assign(config, { channels }));
  expect(await texts(ana, 1)).toEqual(["Re: Oi"]);
});
