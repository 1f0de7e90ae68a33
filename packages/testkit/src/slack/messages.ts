import { z } from "zod";

const plain = (max: number) =>
  z.strictObject({ type: z.literal("plain_text"), text: z.string().min(1).max(max), emoji: z.boolean().optional() });
const mrkdwn = z.strictObject({
  type: z.literal("mrkdwn"),
  text: z.string().min(1).max(3_000),
  verbatim: z.boolean().optional(),
});
const text = z.union([plain(3_000), mrkdwn]);
const button = z.strictObject({
  type: z.literal("button"),
  text: plain(75),
  action_id: z.string().min(1).max(255),
  value: z.string().min(1).max(2_000).optional(),
  style: z.enum(["primary", "danger"]).optional(),
});
const block = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("section"), text }),
  z.strictObject({ type: z.literal("context"), elements: z.array(text).min(1).max(10) }),
  z.strictObject({ type: z.literal("actions"), elements: z.array(button).min(1).max(25) }),
]);

/** The part of Block Kit that the stand-in knows, with Slack's limits. */
export const blocks = z.array(block).max(50);
export const metadata = z.strictObject({
  event_type: z.string().regex(/^\w+$/),
  event_payload: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])),
});

export interface SlackMessage {
  channel: string;
  ts: string;
  thread_ts?: string;
  user: string;
  bot_id?: string;
  text: string;
  blocks?: z.infer<typeof blocks>;
  metadata?: z.infer<typeof metadata>;
}

const MENTION = /<[@!][^>]*>/g;
const BARE_MENTION = /(?<![\w/])@[\w.-]+/g;

/** Whom a message would notify. `linksNames` is whether Slack was asked to find the names in its `text`. */
export function pingsOf({ text, blocks = [] }: Pick<SlackMessage, "text" | "blocks">, linksNames: boolean): string[] {
  const objects = blocks.flatMap((block) => {
    if (block.type === "section") return [block.text];
    return block.type === "context" ? block.elements : [];
  });
  const parsed = objects.flatMap((object) => (object.type === "mrkdwn" ? [object] : []));
  return [{ text, verbatim: !linksNames }, ...parsed].flatMap(({ text, verbatim }) => [
    ...(text.match(MENTION) ?? []),
    ...((!verbatim && text.match(BARE_MENTION)) || []),
  ]);
}
