import { SERVICE_METRICS } from "@arreio/contract";
import { duration, durationMs, name, namedEntries } from "@arreio/core";
import { z } from "zod";

export const SERVICE_LEVELS = "serviceLevels";

const MAX_SERVICE_LEVELS = 50;

const share = (description: string) => z.number().gt(0).max(1).describe(description).optional();
const latency = (percent: number) =>
  duration("24h").describe(`The longest that ${percent}% of runs may work for.`).optional();

const level = z
  .strictObject({
    agent: name.describe("The whole tenant, if left out.").optional(),
    window: duration("24h")
      .refine((ms) => ms >= durationMs("1m"), "must be at least 1m")
      .prefault("1h")
      .describe("How far back each check looks."),
    minSample: z.int().min(1).default(20).describe("With fewer calls, searches or runs, a threshold stays as it was."),
    toolSuccess: share("The least share of calls that must succeed."),
    retrievalScore: share("The least that searches' best scores must average."),
    p50: latency(50),
    p95: latency(95),
    p99: latency(99),
  })
  .refine((given) => SERVICE_METRICS.some((metric) => given[metric] !== undefined), {
    error: `must have at least one of ${SERVICE_METRICS.join(", ")}`,
  });
export type Level = z.infer<typeof level>;

export const schema = namedEntries(level, MAX_SERVICE_LEVELS);
