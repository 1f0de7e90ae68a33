import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startSlackServer, until } from "@arreio/testkit";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { ROOT } from "../../src/root.ts";

const page = readFileSync(join(ROOT, "docs/reference/slack.md"), "utf8");
const [manifest, documented] = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => parse(yaml));

export { manifest };
export const APPROVALS = documented.channels.team.approvals;

/** Answers with what the user last wrote. */
export const echo = ({ messages }) => ({ text: `Re: ${messages.at(-1).text}` });

/** A tenant and a workspace, set up as the docs say: the app has the manifest's scopes and events, and no others. */
export async function slackTenant(world, script = echo, adjust?) {
  const scopes = [...manifest.oauth_config.scopes.bot];
  const slack = await startSlackServer({ scopes, events: manifest.settings.event_subscriptions.bot_events });
  const tenant = await world.tenant(script);
  onTestFinished(async () => {
    await slack.close();
    expect(slack.workspace.pings).toEqual([]);
    expect(slack.rejections.filter((reason) => !team.expectedRefusals?.test(reason))).toEqual([]);
  });
  slack.requestUrl = () => `${world.url}/v1/hooks/${tenant.id}/team`;
  await tenant.admin.put("/secrets/slack_bot", { value: slack.token });
  await tenant.admin.put("/secrets/slack_signing", { value: slack.signingSecret });
  await tenant.apply((config) => {
    config.channels = { team: { ...documented.channels.team, apiUrl: slack.apiUrl, burst: "50ms", stream: false } };
    adjust?.(config, config.channels.team);
  });

  const texts = (channel?) => slack.posts().flatMap((post) => (!channel || post.channel === channel ? post.text : []));
  const team = {
    ...tenant,
    slack,
    scopes,
    texts,
    expectedRefusals: undefined,
    bot: `<@${slack.botUser}>`,
    map: (user, id, roles) => tenant.admin.put(`/users/${user}`, { roles, identities: { team: id } }),
    dm: (text, rest = {}) => slack.say({ user: "UANA", channel: "DANA", text, ...rest }),
    /** The bot's messages, once there are this many. */
    posts: (count) => until(() => slack.posts().length >= count && slack.posts(), 90_000),
    shows: (text) => until(() => slack.posts().find((post) => post.text === text), 90_000),
    called: (method) => slack.calls.filter((call) => call.method === method),
    whispers: (count) => until(() => slack.workspace.ephemerals.length >= count && slack.workspace.ephemerals),
    /** Waits until nothing is left to read, run or send. Only for a server in this process. */
    settled: () =>
      until(async () => {
        const busy = await tenant.sql(`
          select 1 from channel_inbox where body is not null
          union all select 1 from channel_outbox where status in ('pending', 'sending')
          union all select 1 from runs where status in ('queued', 'running')`);
        return busy.length === 0;
      }),
  };
  return team;
}
