import { name } from "@arreio/core";
import { z } from "zod";
import { page, pageQuery, timestamp, userId } from "./common.ts";

/** In the order that rows are sorted by. */
export const USAGE_DIMENSIONS = ["day", "user", "agent", "model"] as const;
export type UsageDimension = (typeof USAGE_DIMENSIONS)[number];

const DIMENSION = `(${USAGE_DIMENSIONS.join("|")})`;
const day = z.iso.date({ error: "must be a day, such as 2027-01-31" });

const usageFilter = z.object({
  since: day.describe("This day and after, in UTC.").optional(),
  until: day.describe("Before this day, in UTC.").optional(),
  agent: name.optional(),
  user: userId.optional(),
  model: z
    .string()
    .regex(/^\P{Cc}+$/u, "must be a model's name at its provider")
    .describe("Its name at the provider.")
    .optional(),
  groupBy: z
    .string()
    .regex(new RegExp(`^(${DIMENSION}(,${DIMENSION})*)?$`), {
      error: `must be any of ${USAGE_DIMENSIONS.join(", ")}, with commas between them`,
    })
    .describe(`Any of ${USAGE_DIMENSIONS.join(", ")}, with commas between them. With none, there is one row.`)
    .optional(),
});
export type UsageFilter = z.infer<typeof usageFilter>;

export const usageQuery = pageQuery.extend(usageFilter.shape);
export const usageExportQuery = usageFilter.extend({
  decimal: z
    .enum(["point", "comma"])
    .default("point")
    .describe("With comma, fields are parted by semicolons, as spreadsheets expect where that is the decimal mark."),
});

const count = z.number();
const rate = z.number().nullable();

export const usageFigures = z
  .object({
    runs: count.describe("Runs that ended, apart from child runs."),
    childRuns: count,
    inputTokens: count.describe("All input, cached or not."),
    outputTokens: count,
    cacheReadTokens: count,
    cacheWriteTokens: count,
    cacheHitRate: rate.describe("cacheReadTokens over inputTokens."),
    costUsd: z.number().describe("Of what has a price. It is the whole cost only if unpricedCalls is 0."),
    unpricedCalls: count.describe("Calls of models that have no price."),
    toolCalls: z.object({ ok: count, error: count, denied: count, cancelled: count, unknown: count }),
    toolSuccess: rate.describe("ok over ok, error and unknown."),
    searches: count,
    retrievalScore: rate.describe("The mean of each search's best score, which is 0 if it found nothing."),
    latencyMs: z
      .object({ p50: z.number(), p95: z.number(), p99: z.number() })
      .nullable()
      .describe("A run's working time, without queues and waits. Rounded up, by at most a tenth."),
    stopReasons: z.record(z.string(), count).describe("Those that occurred."),
    securityEvents: z.record(z.string(), count).describe("The kinds of alert that occurred."),
  })
  .meta({ id: "UsageFigures" });
export type UsageFigures = z.infer<typeof usageFigures>;

export const usageRow = z
  .object({
    day: day.optional(),
    user: z.string().nullable().describe("Null for all who were erased.").optional(),
    agent: z.string().optional(),
    model: z.string().nullable().describe("Null for what no step's model did.").optional(),
    ...usageFigures.shape,
  })
  .meta({ id: "UsageRow", description: "It has the dimensions that were grouped by." });
export type UsageRow = z.infer<typeof usageRow>;

export const usageReport = page(usageRow).extend({ totals: usageFigures }).meta({ id: "UsageReport" });
export type UsageReport = z.infer<typeof usageReport>;

export const SERVICE_METRICS = ["toolSuccess", "retrievalScore", "p50", "p95", "p99"] as const;
export type ServiceMetric = (typeof SERVICE_METRICS)[number];

export const serviceLevel = z
  .object({
    name: z.string(),
    agent: z.string().nullable().describe("Null for the whole tenant."),
    windowMs: z.number(),
    minSample: z.number(),
    thresholds: z.array(
      z.object({
        metric: z.enum(SERVICE_METRICS),
        threshold: z.number().describe("The least for a rate or a score, and the most milliseconds for a latency."),
        status: z.enum(["unknown", "met", "breached"]).describe("As of the last check that had a large enough sample."),
        since: timestamp.nullable(),
        value: rate.describe("In the window that ends now."),
        sample: count,
      }),
    ),
  })
  .meta({ id: "ServiceLevel" });
export type ServiceLevel = z.infer<typeof serviceLevel>;
