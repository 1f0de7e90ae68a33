import { z } from "zod";
import { namedSecret, sharedSettings } from "../settings.ts";

export const slackSettings = sharedSettings.extend({
  type: z.literal("slack"),
  token: namedSecret.describe("Holds the bot token, which starts with xoxb-."),
  signingSecret: namedSecret,
  approvals: z
    .string()
    .regex(/^[CG][A-Z0-9]{2,30}$/, "must be the id of a Slack channel, such as C0123456789, and not its name")
    .describe("The Slack channel where the approvals of every run are posted.")
    .optional(),
  threads: z
    .enum(["follow", "mentions"])
    .default("follow")
    .describe("follow: in a thread that the bot is in, it also answers replies that mention nobody."),
  stream: z.boolean().default(true).describe("Whether a slow reply is shown while it is written."),
});

export type SlackSettings = z.infer<typeof slackSettings>;
