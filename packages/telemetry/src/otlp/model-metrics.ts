import type { Event } from "@arreio/core";
import type { Moment } from "@arreio/runtime";
import type { Attributes, Histogram, Meter } from "@opentelemetry/api";
import { SECONDS_BUCKETS, secondsBetween, TOKEN_BUCKETS } from "../measures.ts";
import { errorOf, modelAttributes, type ProviderOf } from "./conventions.ts";

/** Tenants name providers and models, and a series lasts as long as its process. */
export const MAX_MODELS = 200;
const OTHER_MODEL = { "gen_ai.provider.name": "_OTHER", "gen_ai.request.model": "_OTHER" };

/** The GenAI client metrics, for each attempt at a step. */
export class ModelMetrics {
  readonly #tokens: Histogram;
  readonly #duration: Histogram;
  readonly #providerOf: ProviderOf;
  readonly #models = new Set<string>();

  constructor(meter: Meter, providerOf: ProviderOf) {
    this.#providerOf = providerOf;
    this.#tokens = meter.createHistogram("gen_ai.client.token.usage", {
      description: "Input and output tokens of a model call.",
      unit: "{token}",
      advice: { explicitBucketBoundaries: TOKEN_BUCKETS },
    });
    this.#duration = meter.createHistogram("gen_ai.client.operation.duration", {
      description: "How long a model call took.",
      unit: "s",
      advice: { explicitBucketBoundaries: SECONDS_BUCKETS },
    });
  }

  committed(moments: Moment[]): void {
    for (const { event, run } of moments) {
      if ((event.type !== "step.finished" && event.type !== "step.failed") || !run?.openStep) continue;
      const model = this.#attributesOf(run.openStep);
      const seconds = secondsBetween(run.openStep.at, event.at);
      this.#duration.record(seconds, event.type === "step.failed" ? { ...model, "error.type": errorOf(event) } : model);
      const { inputTokens, outputTokens } = event.usage;
      if (inputTokens + outputTokens === 0) continue;
      this.#tokens.record(inputTokens, { ...model, "gen_ai.token.type": "input" });
      this.#tokens.record(outputTokens, { ...model, "gen_ai.token.type": "output" });
    }
  }

  #attributesOf(step: Event<"step.started">): Attributes {
    const attributes = modelAttributes(step, this.#providerOf);
    const key = `${step.provider}/${step.model}`;
    if (this.#models.size < MAX_MODELS) this.#models.add(key);
    return this.#models.has(key) ? attributes : { ...attributes, ...OTHER_MODEL };
  }
}
