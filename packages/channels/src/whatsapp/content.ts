import { z } from "zod";
import type { Act } from "../vendor.ts";
import type { WhatsApp } from "./shapes.ts";

const DECISION = /^approval:([0-9a-f-]{36}):(yes|no)$/;
/** The transcriber goes by a file's extension. Other kinds are told by their bytes. */
const EXTENSIONS: Record<string, string> = { "audio/mpeg": "mp3", "audio/mp4": "m4a", "image/jpeg": "jpg" };

export function buttonId(approvalId: string, approved: boolean): string {
  return `approval:${approvalId}:${approved ? "yes" : "no"}`;
}

type Content = Extract<Act<WhatsApp>, { type: "message" | "decision" }>;

const said = (text: string): Content => ({ type: "message", text });
/** What is not the sender's own words is put in brackets. */
const noted = (what: string, ...details: (string | undefined)[]) =>
  said(`[${[what, details.filter(Boolean).join("; ")].filter(Boolean).join(": ")}]`);

const optional = z.string().optional().catch(undefined);
const choice = z.object({ id: z.string(), title: z.string() });

function media(kind: string) {
  return z
    .object({
      id: z.string(),
      mime_type: optional,
      caption: optional,
      filename: optional,
      voice: z.unknown().optional(),
    })
    .transform(({ id, mime_type = "", caption = "", filename, voice }): Content => {
      const [type = "", subtype = "bin"] = /^\w+\/(\w+)/.exec(mime_type) ?? [];
      const name = filename ?? `${voice ? "voice-note" : kind}.${EXTENSIONS[type] ?? subtype}`;
      return { type: "message", text: caption, media: [{ id, name }] };
    });
}

/** By a message's `type`, which is also the key that holds its content. */
const READERS = new Map<string, z.ZodType<Content>>(
  Object.entries({
    text: z.object({ body: z.string().regex(/\S/) }).transform(({ body }) => said(body)),
    image: media("image"),
    audio: media("audio"),
    video: media("video"),
    document: media("document"),
    sticker: z.unknown().transform(() => noted("Sticker")),
    location: z
      .object({ latitude: z.coerce.number(), longitude: z.coerce.number(), name: optional, address: optional })
      .transform(({ latitude, longitude, name, address }) =>
        noted("Location", `${latitude}, ${longitude}`, name, address),
      ),
    contacts: z
      .array(
        z.object({
          name: z.object({ formatted_name: optional }).optional(),
          phones: z.array(z.object({ phone: optional })).default([]),
        }),
      )
      .transform((cards) =>
        noted(
          "Contact",
          ...cards.flatMap(({ name, phones }) => [name?.formatted_name, ...phones.map(({ phone }) => phone)]),
        ),
      ),
    order: z
      .object({
        text: optional,
        product_items: z.array(z.object({ product_retailer_id: z.string(), quantity: z.coerce.number() })),
      })
      .transform(({ text, product_items }) =>
        noted("Order", ...product_items.map((item) => `${item.quantity} × ${item.product_retailer_id}`), text),
      ),
    // A template's quick reply.
    button: z.object({ text: z.string().regex(/\S/) }).transform(({ text }) => said(text)),
    interactive: z.union([
      z.object({ button_reply: choice }).transform(({ button_reply: { id, title } }): Content => {
        const [, approvalId, verdict] = DECISION.exec(id) ?? [];
        return approvalId ? { type: "decision", approvalId, approved: verdict === "yes" } : said(title);
      }),
      z.object({ list_reply: choice }).transform(({ list_reply }) => said(list_reply.title)),
    ]),
  }),
);

/** These ask for no answer. */
const SILENT = ["reaction", "revoke", "request_welcome"];

/** What cannot be read still reaches the agent, so that its sender is not left waiting. */
export function contentOf(message: { type: string; [key: string]: unknown }): Content | undefined {
  if (SILENT.includes(message.type)) return undefined;
  return (
    READERS.get(message.type)?.safeParse(message[message.type]).data ?? noted("A message that cannot be read here")
  );
}
