import { z } from "zod";

// What the Cloud API takes at POST /{phone-number-id}/messages. Whatever it refuses, these refuse.

const text = (max: number) =>
  z
    .string()
    .max(max)
    .regex(/\S/)
    .refine((given) => given.isWellFormed(), "must be valid Unicode");
const product = { messaging_product: z.literal("whatsapp") };
const envelope = {
  ...product,
  recipient_type: z.literal("individual").optional(),
  to: z
    .string()
    .regex(/^\+\d{7,15}$/, "must have a plus, or the business's country code is put in front")
    .optional(),
  recipient: z
    .string()
    .regex(/^[A-Z]{2}\.[A-Za-z0-9]{1,128}$/)
    .optional(),
  biz_opaque_callback_data: z.string().max(512).optional(),
};
const button = z.strictObject({ type: z.literal("reply"), reply: z.strictObject({ id: text(256), title: text(20) }) });
const parameter = z.strictObject({
  type: z.literal("text"),
  text: text(1_024).refine((given) => !/[\n\t]| {5}/.test(given), "cannot have a line break, a tab or five spaces"),
});

export const typingRequest = z.strictObject({
  ...product,
  status: z.literal("read"),
  message_id: z.string(),
  typing_indicator: z.strictObject({ type: z.literal("text") }),
});

export const messageRequest = z
  .discriminatedUnion("type", [
    z.strictObject({
      ...envelope,
      type: z.literal("text"),
      text: z.strictObject({ body: text(4_096), preview_url: z.boolean().optional() }),
    }),
    z.strictObject({
      ...envelope,
      type: z.literal("interactive"),
      interactive: z.strictObject({
        type: z.literal("button"),
        body: z.strictObject({ text: text(1_024) }),
        action: z.strictObject({
          buttons: z
            .array(button)
            .min(1)
            .max(3)
            .refine((all) => new Set(all.map(({ reply }) => reply.id)).size === all.length, "must have unique ids")
            .refine(
              (all) => new Set(all.map(({ reply }) => reply.title)).size === all.length,
              "must have unique titles",
            ),
        }),
      }),
    }),
    z.strictObject({
      ...envelope,
      type: z.literal("template"),
      template: z.strictObject({
        name: z.string(),
        language: z.strictObject({ code: z.string() }),
        components: z
          .tuple([z.strictObject({ type: z.literal("body"), parameters: z.array(parameter).min(1) })])
          .optional(),
      }),
    }),
  ])
  .refine(({ to, recipient }) => to ?? recipient, "needs to or recipient");

export type MessageRequest = z.infer<typeof messageRequest>;
