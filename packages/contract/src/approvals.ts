import { APPROVAL_KINDS, APPROVAL_STATUSES } from "@arreio/core";
import { z } from "zod";
import { json, timestamp } from "./common.ts";

const MAX_REASON_CHARS = 2_000;

export const approval = z
  .object({
    id: z.string(),
    kind: z
      .enum(APPROVAL_KINDS)
      .describe("tool: may this call be made? outcome: did this call happen? memory and rule: may this enter prompts?"),
    status: z.enum(APPROVAL_STATUSES).describe("For an outcome, approved means that it happened."),
    sessionId: z.string().optional(),
    runId: z.string().describe("A memory or a rule has one only if it came from a run.").optional(),
    callId: z.string().optional(),
    user: z.string().describe("Whose run or whose proposal it is.").optional(),
    tool: z.string().optional(),
    input: z
      .record(z.string(), z.unknown())
      .describe("The arguments as they are sent, less any secrets; or what is proposed."),
    summary: z.string(),
    lookup: z.unknown().describe("What the tool's lookup found. Not shown to the run's own user.").optional(),
    afterUnknown: z
      .boolean()
      .describe("An earlier call of this tool, by this user, may have happened. This may repeat it."),
    afterUntrusted: z.boolean().describe("The call would have needed no approval, but for text from outside."),
    by: z.array(z.string()).describe("The roles that may decide, besides admin."),
    createdAt: timestamp,
    expiresAt: timestamp.nullable(),
    decidedAt: timestamp.nullable(),
    decidedBy: z.string().nullable(),
    reason: z.string().nullable(),
  })
  .meta({ id: "Approval" });

export const decision = z.strictObject({
  approved: z.boolean().describe("For every kind but outcome.").optional(),
  happened: z.boolean().describe("For the kind outcome.").optional(),
  result: json.describe("What the call gave, if it happened.").optional(),
  reason: z.string().max(MAX_REASON_CHARS).optional(),
});

export const newSignal = z.strictObject({
  name: z.string().min(1).max(200),
  key: z.union([z.string().min(1).max(500), z.int().transform(String)], {
    error: "must be a string or a whole number",
  }),
  data: json.optional(),
});

export const signalReceipt = z.union([z.object({ runId: z.string() }), z.object({ buffered: z.literal(true) })]);

export type Approval = z.infer<typeof approval>;
export type Decision = z.input<typeof decision>;
export type NewSignal = z.input<typeof newSignal>;
export type SignalReceipt = z.infer<typeof signalReceipt>;
