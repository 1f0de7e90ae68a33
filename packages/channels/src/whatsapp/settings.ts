import { duration } from "@arreio/core";
import { z } from "zod";
import { namedSecret, sharedSettings } from "../settings.ts";

const MAX_WORDS = 50;
const MAX_WORD_CHARS = 100;

export const TEMPLATE_NAME = /^[a-z0-9_]{1,512}$/;
export const LANGUAGE = /^[a-z]{2,3}(_[A-Z]{2,3})?$/;

const words = (...defaults: string[]) =>
  z.array(z.string().trim().min(1).max(MAX_WORD_CHARS)).max(MAX_WORDS).default(defaults);
const language = z.string().regex(LANGUAGE, "must be a WhatsApp language code, such as pt_BR or en");

export const whatsappSettings = sharedSettings.extend({
  type: z.literal("whatsapp"),
  phoneNumberId: z
    .string({ error: "must be a string; in YAML, quote it" })
    .regex(/^\d{1,32}$/, "must be the number's id at Meta, which is all digits"),
  token: namedSecret,
  appSecret: namedSecret,
  verifyToken: namedSecret,
  language: language.default("en_US").describe("Of a template that names none."),
  template: z
    .strictObject({
      name: z.string().regex(TEMPLATE_NAME, "must be lower-case letters, digits and _"),
      language: language.optional(),
      carriesText: z.boolean().default(false).describe("It has one parameter, which takes the text."),
    })
    .describe("Is sent when there is something to say outside the 24-hour window.")
    .optional(),
  optOutWords: words("stop", "unsubscribe", "parar", "pare", "descadastrar").describe("Each as a whole message."),
  optInWords: words("start", "unstop", "retomar").describe("Each as a whole message."),
  confirmWithin: duration("1h")
    .prefault("30s")
    .describe("When a send's answer is lost, how long a status may take to show that it left."),
});

export type WhatsAppSettings = z.infer<typeof whatsappSettings>;
