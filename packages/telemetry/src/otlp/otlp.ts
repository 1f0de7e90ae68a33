import { randomUUID } from "node:crypto";
import { type Logger, type Observer, OPERATOR_PROVIDER } from "@arreio/runtime";
import { type ExportResult, ExportResultCode } from "@opentelemetry/core";
import { OTLPMetricExporter } from "@opentelemetry/exporter-metrics-otlp-proto";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { defaultResource, resourceFromAttributes } from "@opentelemetry/resources";
import { MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BatchSpanProcessor } from "@opentelemetry/sdk-trace";
import type { OtlpSettings } from "../settings.ts";
import { ModelMetrics } from "./model-metrics.ts";
import { Spans } from "./spans.ts";
import { Tracer } from "./tracer.ts";

/** How long a collector may hold up a process that is stopping. */
const FLUSH_MS = 2_000;

type Parts = { version: string; operatorProvider: string | undefined; log: Logger };
type Exporter<Items> = { export(items: Items, done: (result: ExportResult) => void): void };

/** Nothing here is registered globally, so a program that embeds the server keeps its own OpenTelemetry. */
export function startOtlp(
  settings: OtlpSettings,
  { version, operatorProvider, log }: Parts,
): Observer & { close(): Promise<void> } {
  const { traces, metrics, queue, sampling, content } = settings;
  const scope = { name: "arreio", version };
  const service = { "service.name": "arreio", "service.version": version, "service.instance.id": randomUUID() };
  const resource = defaultResource().merge(resourceFromAttributes({ ...service, ...settings.resource }));
  const providerOf = (name: string) => (name === OPERATOR_PROVIDER && operatorProvider) || name;

  const processor =
    traces && new BatchSpanProcessor({ exporter: watched(new OTLPTraceExporter(traces), "spans", log), ...queue });
  const tracer = processor && new Tracer(processor, { resource, scope, sampling }, new Spans(providerOf, content));

  const reader =
    metrics &&
    new PeriodicExportingMetricReader({
      exporter: watched(new OTLPMetricExporter(metrics), "metrics", log),
      exportIntervalMillis: settings.metricIntervalMs,
    });
  const meters = reader && new MeterProvider({ resource, readers: [reader] });
  const models = meters && new ModelMetrics(meters.getMeter(scope.name, version), providerOf);

  return {
    committed(session, moments) {
      tracer?.committed(session, moments);
      models?.committed(moments);
    },
    traceparentOf: (run, callId) => tracer?.traceparentOf(run, callId),
    close: () =>
      new Promise((resolve) => {
        const deadline = setTimeout(resolve, FLUSH_MS);
        void Promise.allSettled([processor?.shutdown(), meters?.shutdown()]).then(() => {
          clearTimeout(deadline);
          resolve();
        });
      }),
  };
}

/** The SDK fails in silence. This warns once for each outage. */
function watched<Items, Watched>(exporter: Watched & Exporter<Items>, signal: string, log: Logger): Watched {
  const send = exporter.export.bind(exporter);
  let isDown = false;
  exporter.export = (items, done) =>
    send(items, (result) => {
      const hasFailed = result.code === ExportResultCode.FAILED;
      if (hasFailed && !isDown)
        log.warn({ reason: result.error?.message }, `The OTLP collector takes no ${signal}. Runs are not affected.`);
      isDown = hasFailed;
      done(result);
    });
  return exporter;
}
