import { namedEntries, secretName, urlProblem } from "@arreio/core";
import { ANNOUNCED, type SubscriptionType } from "@arreio/runtime";
import { z } from "zod";

const MAX_WEBHOOKS = 20;
const MAX_URL_CHARS = 4_000;

/** A type that is added later must be left out of these, so that no endpoint gets it unasked. */
const DEFAULT_EVENTS = ["run.ended", "approval.requested", "approval.decided"] as const;
const EVENTS = [
  ...DEFAULT_EVENTS,
  "alert.raised",
  "message.received",
  "delivery.failed",
  "session.escalated",
  "session.closed",
  "credential.needed",
  ...ANNOUNCED,
] as const satisfies SubscriptionType[];

const webhook = z.strictObject({
  url: z
    .string({ error: 'must be a string; in YAML, quote one that starts with a brace: "{vars.backend}/hooks"' })
    .max(MAX_URL_CHARS, { abort: true })
    .superRefine((url, context) => {
      const message = urlProblem(url);
      if (message) context.addIssue({ code: "custom", message });
    })
    .describe("May start with {vars.NAME}, a variable of the tenant."),
  secret: z
    .strictObject({ secret: secretName }, { error: "must be { secret: the name of a secret }" })
    .describe("Holds whsec_ and then at least 24 random bytes in Base64."),
  events: z
    .array(z.enum(EVENTS, { error: `must be one of ${EVENTS.join(", ")}` }))
    .min(1, "must name at least one event")
    .default([...DEFAULT_EVENTS]),
});
export type Webhook = z.infer<typeof webhook>;

export const schema = namedEntries(webhook, MAX_WEBHOOKS);
