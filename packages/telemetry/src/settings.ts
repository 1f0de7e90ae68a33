import { z } from "zod";

/** The longest that a timer can be set for. */
const MAX_WHOLE_NUMBER = 2 ** 31 - 1;

const url = z.url({ protocol: /^https?$/, error: "must be a URL such as http://localhost:4318" }).optional();

function oneOf<const Word extends string>(...words: [Word, ...Word[]]) {
  const error = `must be ${words.join(" or ")}`;
  return z
    .string()
    .toLowerCase()
    .pipe(z.enum(words, { error }))
    .default(words[0] as never);
}

function wholeNumber(fallback: number) {
  const error = `must be a whole number from 1 to ${MAX_WHOLE_NUMBER}`;
  return z.coerce.number({ error }).int({ error }).min(1, { error }).max(MAX_WHOLE_NUMBER, { error }).default(fallback);
}

const pairs = z
  .string()
  .transform((list, context) => {
    try {
      return Object.fromEntries(list.split(",").flatMap((entry) => (entry.trim() ? [pairOf(entry)] : [])));
    } catch {
      context.addIssue({ code: "custom", message: "must be name=value pairs, percent-encoded and comma-separated" });
      return z.NEVER;
    }
  })
  .default({});

function pairOf(entry: string): [string, string] {
  const [, name, value] = /^\s*([^=\s]+)\s*=(.*)$/s.exec(entry) ?? [];
  if (name === undefined || value === undefined) throw new SyntaxError("Not a pair.");
  return [name, decodeURIComponent(value.trim())];
}

/** Whether to read the rest. If not, they may be meant for another program, and must not stop this one. */
export const wantsOtlp = z
  .record(z.string(), z.string())
  .transform(
    (set) =>
      set.OTEL_SDK_DISABLED?.toLowerCase() !== "true" &&
      ["", "TRACES_", "METRICS_"].some((signal) => `OTEL_EXPORTER_OTLP_${signal}ENDPOINT` in set),
  );

const ratioError = { error: "must be a number from 0 to 1" };

/** The standard settings, with the standard's defaults. */
export const otlpSettings = z
  .object({
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_METRICS_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_HEADERS: pairs,
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: pairs,
    OTEL_EXPORTER_OTLP_METRICS_HEADERS: pairs,
    OTEL_EXPORTER_OTLP_PROTOCOL: oneOf("http/protobuf"),
    OTEL_EXPORTER_OTLP_TIMEOUT: wholeNumber(10_000),
    OTEL_TRACES_EXPORTER: oneOf("otlp", "none"),
    OTEL_METRICS_EXPORTER: oneOf("otlp", "none"),
    OTEL_SERVICE_NAME: z.string().optional(),
    OTEL_RESOURCE_ATTRIBUTES: pairs,
    OTEL_TRACES_SAMPLER: oneOf(
      "parentbased_always_on",
      "parentbased_always_off",
      "parentbased_traceidratio",
      "always_on",
      "always_off",
      "traceidratio",
    ),
    OTEL_TRACES_SAMPLER_ARG: z.coerce.number(ratioError).min(0, ratioError).max(1, ratioError).default(1),
    OTEL_BSP_SCHEDULE_DELAY: wholeNumber(5_000),
    OTEL_BSP_MAX_QUEUE_SIZE: wholeNumber(2_048),
    OTEL_METRIC_EXPORT_INTERVAL: wholeNumber(60_000),
    OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: oneOf("false", "true", "no_content", "span_only"),
  })
  .transform((set) => {
    const collector = (signal: "TRACES" | "METRICS") => {
      const base = set.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, "");
      const url = set[`OTEL_EXPORTER_OTLP_${signal}_ENDPOINT`] ?? (base && `${base}/v1/${signal.toLowerCase()}`);
      if (!url || set[`OTEL_${signal}_EXPORTER`] === "none") return undefined;
      const headers = { ...set.OTEL_EXPORTER_OTLP_HEADERS, ...set[`OTEL_EXPORTER_OTLP_${signal}_HEADERS`] };
      return { url, headers, timeoutMillis: set.OTEL_EXPORTER_OTLP_TIMEOUT };
    };
    const sampler = set.OTEL_TRACES_SAMPLER;
    return {
      traces: collector("TRACES"),
      metrics: collector("METRICS"),
      resource: {
        ...set.OTEL_RESOURCE_ATTRIBUTES,
        ...(set.OTEL_SERVICE_NAME && { "service.name": set.OTEL_SERVICE_NAME }),
      },
      sampling: {
        followsParent: sampler.startsWith("parentbased"),
        ratio: sampler.endsWith("ratio") ? set.OTEL_TRACES_SAMPLER_ARG : Number(sampler.endsWith("on")),
      },
      queue: { scheduledDelayMillis: set.OTEL_BSP_SCHEDULE_DELAY, maxQueueSize: set.OTEL_BSP_MAX_QUEUE_SIZE },
      metricIntervalMs: set.OTEL_METRIC_EXPORT_INTERVAL,
      content: ["true", "span_only"].includes(set.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT),
    };
  });

export type OtlpSettings = z.output<typeof otlpSettings>;
