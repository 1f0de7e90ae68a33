import type { Config } from "@arreio/core";
import { entriesOf, type OpenWait, type Section } from "@arreio/runtime";
import { z } from "zod";

const KEY = "protocols";
const notice = (text: string) => z.string().min(1).max(1_000).default(text);
const schema = z.strictObject({
  notices: z
    .strictObject({
      approval: notice("This needs an approval first. Ask again later to hear how it went."),
      waiting: notice("This is still under way. Ask again later to hear how it went."),
      consent: notice("Open this link to connect your account, and then ask again:"),
      confirm: notice("This needs your confirmation. Reply with one of the two lines below."),
    })
    .prefault({})
    .describe("What a chat client's user reads when a run waits."),
});
type Settings = z.infer<typeof schema>;

export const noticesSection: Section<Settings> = { key: KEY, per: "tenant", schema: schema.optional() };

export function noticesOf(config: Config): Settings["notices"] {
  return (entriesOf(config, noticesSection).get(KEY) ?? schema.parse({})).notices;
}

/** For waits that the client cannot end. */
export function waitNotice(config: Config, waits: OpenWait[]): string {
  const notices = noticesOf(config);
  const link = waits.find(({ url }) => url)?.url;
  if (link) return `${notices.consent} <${link}>`;
  return waits.some(({ kind }) => kind === "approval") ? notices.approval : notices.waiting;
}
