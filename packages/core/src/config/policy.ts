import { z } from "zod";
import { duration, expression, name, RUN_SCOPE } from "./values.ts";

const MAX_FOLLOW_UPS = 10;
const MAX_TEXT_CHARS = 20_000;
export const MAX_TEMPLATE_PARAMS = 30;

/** Literal text, or an expression that gives it. */
export function wording(scope: readonly string[]) {
  return z.union([z.string().min(1).max(MAX_TEXT_CHARS), z.strictObject({ expr: expression(scope) })], {
    error: "must be text, or { expr }",
  });
}
export type Wording = z.infer<ReturnType<typeof wording>>;

export const templateName = z.string().regex(/^[\w-]{1,512}$/, "must be letters, digits, _ or -");
export const templateLanguage = z.string().regex(/^[a-z]{2,3}([_-]\w{2,8})?$/, "must be a language, such as pt_BR");

const text = wording([...RUN_SCOPE, "now"]);
const silence = duration("90d");

const followUp = z
  .strictObject({
    after: silence.describe("Silence since the last message."),
    text: text.optional(),
    template: z
      .strictObject({
        name: templateName,
        language: templateLanguage.optional(),
        params: z.array(text).max(MAX_TEMPLATE_PARAMS).default([]),
      })
      .describe("For a channel that cannot send the text by then.")
      .optional(),
  })
  .refine(({ text, template }) => text || template, "must have text or a template");

export const policy = z.strictObject({
  followUps: z.array(followUp).max(MAX_FOLLOW_UPS).default([]).describe("Sent in turn while the user is silent."),
  hours: name.describe("Follow-ups wait for these of the settings' hours.").optional(),
  close: z
    .strictObject({
      unanswered: z.int().min(1).max(100).describe("After this many messages that were sent unasked.").optional(),
      wait: silence.prefault("24h").describe("How long the last of those has for its answer."),
      idle: duration("365d").describe("After this long with no message but follow-ups.").optional(),
    })
    .prefault({}),
  afterEscalate: z
    .enum(["wait", "answer"])
    .describe("Until a person takes over. If left out, the agent waits on a channel, and answers elsewhere.")
    .optional(),
  staff: z.array(name).default([]).describe("Roles that may take a session over, besides admin."),
});
export type Policy = z.infer<typeof policy>;
