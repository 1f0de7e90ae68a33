import { Refusal } from "@arreio/runtime";
import { z } from "zod";
import type { Arrival, Origin, Received } from "../vendor.ts";
import { APPROVE, REJECT } from "./cards.ts";
import { mentionedIn, readable } from "./incoming-text.ts";
import type { SlackSettings } from "./settings.ts";
import { messageId, type SlackShapes } from "./shapes.ts";

/** Every other subtype is an edit, a bot's post or Slack's own remark, such as that someone joined. */
const WRITTEN = ["file_share", "thread_broadcast", "me_message"] as const;
const SLACKBOT = "USLACKBOT";
const CHECK_MARK = "white_check_mark";
const NO_TEXT = "[a message with no text]";

const id = z.string().regex(/^\w{1,64}$/);
const ts = z.string().regex(/^\d{1,10}\.\d{1,9}$/);

export const file = z.object({
  id,
  name: z.string().nullish(),
  mimetype: z.string().optional(),
  size: z.number().optional(),
  url_private_download: z.string().optional(),
});

const message = z.object({
  type: z.enum(["message", "app_mention"]),
  subtype: z.enum(WRITTEN).nullish(),
  bot_id: z.null().optional(),
  user: id,
  channel: id,
  channel_type: z.string().optional(),
  ts,
  thread_ts: ts.nullish(),
  text: z.string().default(""),
  files: z.array(file).default([]),
});

const reaction = z.object({
  type: z.literal("reaction_added"),
  reaction: z.literal(CHECK_MARK),
  user: id,
  item_user: z.string().optional(),
  item: z.object({ channel: id, ts }),
  event_ts: ts,
});

const callback = z.object({
  type: z.literal("event_callback"),
  authorizations: z.array(z.object({ user_id: z.string(), is_bot: z.boolean().optional() })).default([]),
  event: z.union([message, reaction]),
});

const press = z.object({
  type: z.literal("block_actions"),
  user: z.object({ id }),
  channel: z.object({ id }),
  message: z.object({ thread_ts: ts.optional() }).optional(),
  actions: z.tuple([z.object({ action_id: z.enum([APPROVE, REJECT]), value: z.uuid(), action_ts: ts })]),
});

const handshake = z.object({ type: z.literal("url_verification"), challenge: z.string() });

/** What we have no use for is acknowledged all the same: Slack would repeat it, and at last stop sending anything. */
const request = z.union([handshake, callback, press]);

/** Reads a verified body: an event is JSON, and a press of a button is a form with JSON in it. */
export function read(body: string, settings: SlackSettings): Received<SlackShapes> {
  const { data } = request.safeParse(jsonOf(body));
  if (!data) return { arrivals: [] };
  if (data.type === "url_verification") {
    const headers = { "content-type": "application/json" };
    return { arrivals: [], answer: { headers, body: JSON.stringify({ challenge: data.challenge }) } };
  }
  if (data.type === "block_actions") return { arrivals: [pressed(data)] };

  const { event, authorizations } = data;
  const bot = authorizations.find(({ is_bot }) => is_bot)?.user_id;
  if (event.user === bot || event.user === SLACKBOT) return { arrivals: [] };
  return { arrivals: event.type === "reaction_added" ? reacted(event, bot) : wrote(event, bot, settings) };
}

function jsonOf(body: string): unknown {
  try {
    return JSON.parse(body.trimStart().startsWith("{") ? body : (new URLSearchParams(body).get("payload") ?? ""));
  } catch {
    throw new Refusal(400, "invalid_request", "The body is neither JSON nor a form with JSON in payload.");
  }
}

function wrote(event: z.infer<typeof message>, bot: string | undefined, { threads }: SlackSettings) {
  const { user, channel, ts, files } = event;
  const thread = event.thread_ts ?? undefined;
  const isDirect = event.channel_type ? event.channel_type === "im" : channel.startsWith("D");
  const mentioned = mentionedIn(event.text);
  const addressed = isDirect || event.type === "app_mention" || mentioned.some((one) => one === bot);
  if (!addressed && !(threads === "follow" && thread && mentioned.length === 0)) return [];

  const arrival: Arrival<SlackShapes> = {
    type: "message",
    // Not the event's id: a mention comes as two events.
    key: messageId(channel, ts),
    at: timeOf(ts),
    sender: { ids: [user] },
    conversation: isDirect ? channel : messageId(channel, thread ?? ts),
    address: { channel, thread: isDirect ? thread : (thread ?? ts), reader: { user, thread } },
    text: readable(event.text, bot) || (files.length > 0 ? "" : NO_TEXT),
    media: files,
    overheard: !addressed,
  };
  return [arrival];
}

function reacted({ user, item, item_user, event_ts }: z.infer<typeof reaction>, bot: string | undefined) {
  if (bot && item_user && item_user !== bot) return [];
  const vendorId = messageId(item.channel, item.ts);
  const arrival: Arrival<SlackShapes> = {
    ...decider(user, item.channel, event_ts),
    type: "decision",
    approved: true,
    vendorId,
  };
  return [arrival];
}

function pressed({ user, channel, message, actions: [action] }: z.infer<typeof press>): Arrival<SlackShapes> {
  return {
    ...decider(user.id, channel.id, action.action_ts, message?.thread_ts),
    type: "decision",
    approved: action.action_id === APPROVE,
    approvalId: action.value,
  };
}

/** A conversation apart from any chat, so that deciding neither waits for a reply nor moves it. */
function decider(user: string, channel: string, ts: string, thread?: string) {
  const origin: Origin<SlackShapes> = {
    sender: { ids: [user] },
    conversation: `${channel}/decisions`,
    address: { channel, reader: { user, thread } },
  };
  return { ...origin, key: `decision/${user}/${messageId(channel, ts)}`, at: timeOf(ts) };
}

const timeOf = (ts: string) => Math.round(Number(ts) * 1000);
