import { hash } from "node:crypto";
import { NO_USAGE } from "@arreio/core";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { expect, test } from "vitest";
import { MAX_MODELS, ModelMetrics } from "../src/otlp/model-metrics.ts";
import { Tracer } from "../src/otlp/tracer.ts";

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

test("a thousand tenants' names for models make a bounded number of series, and all are counted", async () => {
  const reader = new Reader();
  const metrics = new ModelMetrics(new MeterProvider({ readers: [reader] }).getMeter("test"), (name) => name);
  for (let tenant = 0; tenant < 1_000; tenant++) {
    const openStep = { provider: "main", model: `model-${tenant}`, at: 0 };
    metrics.committed([{ event: { type: "step.finished", usage: NO_USAGE, at: 1 }, run: { openStep } }]);
  }
  const [{ dataPoints }] = (await reader.collect()).resourceMetrics.scopeMetrics[0].metrics;
  expect(dataPoints).toHaveLength(MAX_MODELS + 1);
  expect(dataPoints.at(-1)).toMatchObject({
    attributes: { "gen_ai.request.model": "_OTHER" },
    value: { count: 1_000 - MAX_MODELS },
  });
});

test("a ratio holds for trace ids that are run ids, and so all start with the time", () => {
  const tracer = new Tracer(undefined, { sampling: { followsParent: true, ratio: 0.25 } }, undefined);
  const runs = Array.from({ length: 4_000 }, (_, seed) => {
    const random = hash("sha256", `${seed}`);
    return { id: `01a2b3c4-d5e6-7${random.slice(0, 3)}-8${random.slice(3, 6)}-${random.slice(6, 18)}`, start: {} };
  });
  const sampled = runs.filter((run) => tracer.traceparentOf(run, "call").endsWith("-01"));
  expect(sampled.length / runs.length).toBeCloseTo(0.25, 1);
});
