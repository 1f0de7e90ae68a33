import { SERVICE_METRICS, type ServiceLevel, type ServiceMetric } from "@arreio/contract";
import type { TenantTransaction } from "@arreio/runtime";
import { type Counts, figuresOf, judgedCalls, minuteOf, timedRuns } from "../counts.ts";
import { NO_JIT, sumOf } from "../table.ts";
import type { Level } from "./schema.ts";

export type Threshold = ServiceLevel["thresholds"][number];

const WINDOW = `select ${sumOf("usage where scope = 'recent' and period >= $1 and agent = coalesce($2, agent)")} as counts`;
const STATES = "select metric, status, since from service_levels where name = $1";

type Stored = Pick<Threshold, "metric" | "status"> & { since: Date };

export async function readLevel(tx: TenantTransaction, name: string, level: Level, now: number): Promise<ServiceLevel> {
  const { agent = null, window: windowMs, minSample } = level;
  tx.query(NO_JIT);
  const [[window], states] = await Promise.all([
    tx.query<{ counts: Counts }>(WINDOW, [minuteOf(now - windowMs), agent]),
    tx.query<Stored>(STATES, [name]),
  ]);
  const thresholds = SERVICE_METRICS.flatMap((metric): Threshold[] => {
    const threshold = level[metric];
    if (threshold === undefined) return [];
    const { status = "unknown", since } = states.find((state) => state.metric === metric) ?? {};
    return [{ metric, threshold, status, since: since?.toISOString() ?? null, ...read(metric, window?.counts ?? {}) }];
  });
  return { name, agent, windowMs, minSample, thresholds };
}

/** Too small a sample changes nothing: a lull is not a recovery. */
export function judge({ metric, threshold, status, value, sample }: Threshold, minSample: number): Threshold["status"] {
  if (value === null || sample < minSample) return status;
  const isFloor = metric === "toolSuccess" || metric === "retrievalScore";
  return (isFloor ? value >= threshold : value <= threshold) ? "met" : "breached";
}

function read(metric: ServiceMetric, counts: Counts): Pick<Threshold, "value" | "sample"> {
  const { toolSuccess, retrievalScore, searches, latencyMs } = figuresOf(counts);
  if (metric === "toolSuccess") return { value: toolSuccess, sample: judgedCalls(counts) };
  if (metric === "retrievalScore") return { value: retrievalScore, sample: searches };
  return { value: latencyMs?.[metric] ?? null, sample: timedRuns(counts) };
}
