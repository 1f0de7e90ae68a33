import { name } from "@arreio/core";
import { z } from "zod";
import { pageQuery, timestamp } from "./common.ts";

const status = z
  .enum(["pending", "sending", "held", "sent", "delivered", "read", "failed"])
  .describe("held: until the recipient writes. sent: the vendor has taken it.");

export const delivery = z
  .object({
    id: z.string(),
    channel: z.string(),
    status,
    sessionId: z.string().nullable(),
    runId: z.string().nullable(),
    user: z.string().describe("Null for an approval that was posted to its deciders.").nullable(),
    address: z.unknown().describe("Where it goes, in the channel's own form."),
    payload: z.unknown().describe("What it says, in the channel's own form."),
    attempts: z.int(),
    inDoubt: z.boolean().describe("The answer to an attempt was lost, so it may have arrived twice."),
    vendorId: z.string().nullable(),
    failure: z.object({ code: z.string(), reason: z.string() }).describe("Of the last attempt.").nullable(),
    createdAt: timestamp,
  })
  .meta({ id: "Delivery" });

export const deliveryQuery = pageQuery.extend({
  status: status.optional(),
  channel: name.optional(),
  sessionId: z.guid().optional(),
});

export type Delivery = z.infer<typeof delivery>;
export type DeliveryQuery = z.input<typeof deliveryQuery>;
