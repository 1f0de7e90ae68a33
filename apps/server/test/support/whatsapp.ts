import { startWhatsApp, until } from "@arreio/testkit";
import { expect, onTestFinished } from "vitest";

export const ANA = { phone: "5511987654321", userId: "BR.1349120865530274", name: "Ana" };
export const WAITING = "This will take a while. I will write here as soon as there is news.";

/** Repeats the user's last message. */
export const echo = ({ messages }) => ({ text: `Re: ${messages.findLast(({ role }) => role === "user").text}` });

/** Gives a tenant the channel `zap`, on a stand-in of its own. */
export async function addWhatsApp(world, tenant, settings = {}, name = "zap", options = {}) {
  const templates = { hello: "Olá, {{1}}! Podemos falar?", news: "We have news.", update: "An update: {{1}}" };
  const meta = await startWhatsApp({ templates, ...options });
  meta.hookUrl = () => `${world.url}/v1/hooks/${tenant.id}/${name}`;
  onTestFinished(async () => {
    await meta.close();
    expect(meta.rejections).toEqual([]);
  });
  for (const [secret, value] of Object.entries({
    wa_token: meta.token,
    wa_app: meta.appSecret,
    wa_verify: "verify-me",
  }))
    await tenant.admin.put(`/secrets/${secret}`, { value });
  await tenant.apply((config) => {
    config.channels = {
      ...config.channels,
      [name]: {
        type: "whatsapp",
        agent: "support",
        apiUrl: meta.url,
        phoneNumberId: meta.phoneNumberId,
        token: { secret: "wa_token" },
        appSecret: { secret: "wa_app" },
        verifyToken: { secret: "wa_verify" },
        burst: "1ms",
        ...settings,
      },
    };
  });
  return meta;
}

export async function whatsappTenant(world, { script = echo, adjust = undefined, ...settings } = {}) {
  const tenant = await world.tenant(script, adjust);
  const meta = await addWhatsApp(world, tenant, settings);
  return {
    tenant,
    meta,
    ana: meta.person({ ...ANA }),
    sessions: async () => (await tenant.admin.get("/sessions")).data.reverse(),
    deliveries: async (query = "") => (await tenant.admin.get(`/deliveries${query}`)).data.reverse(),
    /** Until all that was acknowledged has been handled, answered and sent. */
    settled: () =>
      until(async () => {
        const open = await tenant.sql(`
          select from channel_inbox where body is not null
          union all select from runs where status in ('queued', 'running')
          union all select from channel_sessions join sessions on id = session_id where relayed_seq < seq and exists (
            select from events where events.session_id = id and events.seq > relayed_seq and type in ('run.ended', 'run.waiting', 'message.added'))
          union all select from channel_outbox where status in ('pending', 'sending')`);
        return open.length === 0;
      }),
  };
}

/** The texts on a phone, once there are `count`. */
export async function texts(person, count, timeoutMs?) {
  await until(() => person.received().length >= count, timeoutMs);
  return person.received().map(({ text }) => text);
}
