import { until } from "@arreio/testkit";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { tablesWith } from "./support/dump.ts";
import { upload } from "./support/files.ts";
import { addWebhook } from "./support/scenes.ts";
import { addWhatsApp, texts } from "./support/whatsapp.ts";
import { call, openSession, useWorld } from "./support/world.ts";

const MARKER = "zebu7431marker";
const PHONE = "15559052743";
const USER = "quoll9052@example.com";

const world = useWorld({}, { inProcess: false });

/** Does what the user's message begins with. */
function script({ messages }) {
  const said = messages.findLast(({ role, text }) => role === "user" && !text.startsWith("<")).text;
  if (messages.at(-1).role === "tool") return { text: `Done: ${said}` };
  const [verb] = said.split(" ");
  if (verb === "fail") return { error: { status: 400, message: `Cannot take ${said}` } };
  if (verb === "remember") return call(verb, { scope: "user", text: said });
  if (verb === "run_code") return call(verb, { code: `fs.writeFileSync("${MARKER}.txt", "${MARKER}"); "${MARKER}"` });
  if (verb === "publish_artifact") return call(verb, { title: said, html: said });
  if (verb === "find") return call(verb, { query: said });
  return verb === "say" ? { text: said } : call(verb, { id: "7", note: said });
}

function configure(config) {
  config.tools.refund.approval = { by: ["manager"] };
  config.knowledge = { faq: { roles: ["customer"] } };
  config.tools.find = { type: "search", description: "Searches the FAQ.", collection: "faq" };
  config.agents.support.tools.push("remember", "recall", "find", "run_code", "publish_artifact");
  config.agents.support.guardrails = { input: [{ words: ["forbidden"], action: "block" }] };
}

async function dumpRedis() {
  if (!world.env.REDIS_URL) return "";
  const redis = new Redis(world.env.REDIS_URL);
  onTestFinished(() => redis.disconnect());
  const keys = await redis.keys("*");
  return [keys, await Promise.all(keys.map((key) => redis.dumpBuffer(key)))].join();
}

/** The embedded database takes one process at a time. */
async function inspect() {
  await world.start();
  const { store } = world.server.services;
  const [marker, user, phone] = [
    await tablesWith(store, MARKER),
    await tablesWith(store, USER),
    await tablesWith(store, PHONE),
  ];
  await world.server.close();
  world.server = undefined;
  return { marker, user, phone };
}

test("after an erasure, neither what the user typed nor their id is in the database, Redis or the logs", async () => {
  const first = await world.spawn("all", { ARREIO_LOG_LEVEL: "debug" });
  const tenant = await world.tenant(script, configure);
  tenant.erp.handler = () => ({ body: { customer: MARKER } });
  const delivered = await addWebhook(tenant, "hook");
  const path = `/users/${encodeURIComponent(USER)}`;
  await tenant.admin.put(path, { attributes: { nickname: MARKER }, identities: { zap: PHONE, other: MARKER } });
  const user = tenant.admin.using(
    (await tenant.admin.post("/tokens", { user: USER }, { "idempotency-key": MARKER })).token,
  );

  const session = await openSession(user, { externalId: MARKER, metadata: { page: MARKER } });
  const run = await session.say(`get_order ${MARKER}`, {}, { "idempotency-key": MARKER });
  await user.post(`/sessions/${session.id}/fork`, { afterRun: run.id });
  await tenant.reaches((await session.say(`say ${MARKER}`, { background: true })).id);
  expect((await session.say(`fail ${MARKER}`)).stopReason).toBe("failed");
  expect((await session.say(`say forbidden ${MARKER}`)).stopReason).toBe("blocked");
  await session.say(`remember ${MARKER}`);
  for (const verb of ["find", "run_code", "publish_artifact"]) await session.say(`${verb} ${MARKER}`);
  await user.post("/knowledge/faq/search", { query: MARKER });
  await user.post("/memories", { scope: "company", text: `All about ${MARKER}.` }, { "idempotency-key": `m${MARKER}` });
  await user.post(`/runs/${run.id}/feedback`, { rating: "down", comment: MARKER, rule: `Never say ${MARKER}.` });
  const files = [await upload(user, `${MARKER}.txt`, MARKER), await upload(user, `${MARKER}.pdf`, `%PDF-${MARKER}`)];
  await session.say("say what these are", { attachments: files });
  // Enough events for a snapshot.
  for (let turn = 0; turn < 65; turn++) await session.say(`get_order ${MARKER}`);
  const approved = await session.say(`refund ${MARKER}`);
  await tenant.decide(approved.waitingFor[0].id);
  await tenant.reaches(approved.id);
  expect((await session.say(`refund ${MARKER}`)).status).toBe("waiting");
  await tenant.admin.as(USER).post("/signals", { name: "paid", key: MARKER, data: MARKER });
  expect((await user.send("POST", session.runs, { input: "Hi.", [MARKER]: 1 })).status).toBe(422);
  const deleted = await openSession(user);
  const sent = await deleted.say(`refund ${MARKER}`);
  await tenant.decide(sent.waitingFor[0].id);
  await tenant.reaches(sent.id);
  await user.delete(`/sessions/${deleted.id}`);
  const phone = (await addWhatsApp(world, tenant)).person({ phone: PHONE, name: MARKER });
  await phone.say(`say ${MARKER}`);
  await texts(phone, 1);
  // This one is still in the inbox when its sender is erased.
  await tenant.apply((config) => Object.assign(config.channels.zap, { burst: "30s" }));
  await phone.say(`say ${MARKER} again`);
  expect(await user.get(`${path}/export`)).toMatchObject({
    contacts: [{ channel: "zap", address: { phone: PHONE } }],
    channelMessages: [{ body: { text: `say ${MARKER} again` } }],
    deliveries: [{ payload: { text: `say ${MARKER}` } }],
  });
  await until(() => delivered().length > 65);
  await first.signal("SIGTERM");

  expect((await inspect()).marker).toEqual(
    "artifacts channel_inbox channel_outbox code_results events feedback files identities memories proposals rules sessions signals snapshots users workspace_files".split(
      " ",
    ),
  );

  const second = await world.spawn("all", { ARREIO_LOG_LEVEL: "debug" });
  const receipt = await tenant.admin.delete(path);
  expect(receipt.erased).toMatchObject({
    sessions: 3,
    contacts: 1,
    channelMessages: 2,
    signals: 1,
    identities: 2,
    users: 1,
    files: 2,
    memories: 2,
    rules: 1,
    feedback: 1,
  });
  await second.signal("SIGTERM");

  expect(await inspect()).toEqual({ marker: [], user: [], phone: [] });
  for (const text of [JSON.stringify(receipt), await dumpRedis(), first.output(), second.output()]) {
    expect(text).not.toMatch(/zebu7431|quoll9052|15559052743/);
  }
}, 120_000);
