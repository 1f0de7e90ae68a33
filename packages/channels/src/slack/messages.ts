import { z } from "zod";
import type { Delivery } from "../vendor.ts";
import { type Answer, call, type SlackLink } from "./api.ts";
import { type Content, messageId, messageOf, type SlackShapes } from "./shapes.ts";

/** Time for a request that was under way to take effect, and to show in the history. */
export const DOUBT_MS = 3_000;

const EVENT_TYPE = "arreio_delivery";
/** How far Slack's clock may be behind ours. It is as much as a signature allows. */
const MAX_SKEW_MS = 5 * 60_000;
const MAX_PAGES = 10;
const MESSAGES_PER_PAGE = 200;

/** Otherwise Slack may turn a bare `@here` into a mention, as an edit does by default. */
const LITERAL = { parse: "none", link_names: false };
/** Slack would fetch any address that a model wrote, with whatever the model put in it. */
const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

export type SlackDelivery = Delivery<SlackShapes>;

const anything = z.unknown();
const posted = z.object({ ts: z.string() });
const page = z.object({
  messages: z.array(
    z.object({
      ts: z.string(),
      metadata: z.object({ event_payload: z.record(z.string(), z.unknown()).optional() }).optional(),
    }),
  ),
  response_metadata: z.object({ next_cursor: z.string().optional() }).optional(),
});

/** Posts a message that carries its delivery's id, by which `find` knows it. Gives the message's id. */
export async function post(link: SlackLink, { id, address }: SlackDelivery, content: Content): Promise<Answer<string>> {
  const { channel, thread } = address;
  const metadata = { event_type: EVENT_TYPE, event_payload: { id } };
  const args = { channel, thread_ts: thread, ...content, metadata, ...LITERAL, ...NO_PREVIEWS };
  const answer = await call(link, "chat.postMessage", args, posted);
  return answer.type === "ok" ? { type: "ok", value: messageId(channel, answer.value.ts) } : answer;
}

/** The message that an earlier attempt posted, if Slack shows one. Where it will never say, a repeat beats a loss. */
export async function find(link: SlackLink, delivery: SlackDelivery): Promise<Answer<string | undefined>> {
  const { channel, thread } = delivery.address;
  const oldest = ((delivery.createdAt - MAX_SKEW_MS) / 1000).toFixed(6);
  const args = { channel, ts: thread, oldest, limit: MESSAGES_PER_PAGE, include_all_metadata: true };
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const method = thread ? "conversations.replies" : "conversations.history";
    const answer = await call(link, method, { ...args, cursor }, page);
    if (answer.type !== "ok") {
      if (answer.failure.kind === "passing") return answer;
      break;
    }
    const found = answer.value.messages.find(({ metadata }) => metadata?.event_payload?.id === delivery.id);
    if (found) return { type: "ok", value: messageId(channel, found.ts) };
    cursor = answer.value.response_metadata?.next_cursor;
    if (!cursor) break;
  }
  return { type: "ok", value: undefined };
}

export function edit(link: SlackLink, id: string, content: Content): Promise<Answer<unknown>> {
  return call(link, "chat.update", { ...messageOf(id), ...content, ...LITERAL }, anything);
}

export function remove(link: SlackLink, id: string): Promise<Answer<unknown>> {
  return call(link, "chat.delete", messageOf(id), anything);
}

/** Shows a text to one person, until they reload Slack. */
export function whisper(link: SlackLink, { address }: SlackDelivery, text: string): Promise<Answer<unknown>> {
  const args = { channel: address.channel, user: address.reader?.user, thread_ts: address.reader?.thread };
  return call(link, "chat.postEphemeral", { ...args, text, ...LITERAL }, anything);
}
