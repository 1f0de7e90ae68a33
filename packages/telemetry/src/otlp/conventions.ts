import type { Event, Json, Spent } from "@arreio/core";
import type { Attributes } from "@opentelemetry/api";

// The GenAI conventions are not yet stable, and their package marks its constants deprecated. So the names are written out.

/** This bounds what a queue of spans can hold. */
const MAX_CONTENT_CHARS = 16_000;

/** Gives the name by which a config's provider is reported. */
export type ProviderOf = (provider: string) => string;

export function modelAttributes({ provider, model }: Event<"step.started">, providerOf: ProviderOf) {
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": providerOf(provider),
    "gen_ai.request.model": model,
  };
}

export function spentAttributes({ usage, costUsd }: Spent): Attributes {
  return {
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
    "arreio.cost_usd": costUsd ?? undefined,
  };
}

export function errorOf({ failure }: Event<"step.failed">): string {
  return failure.cause ?? failure.kind;
}

export function asContent(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.slice(0, MAX_CONTENT_CHARS);
}

export function asMessages(role: "user" | "assistant", text: string, finish?: string): string {
  return JSON.stringify([{ role, parts: [{ type: "text", content: asContent(text) }], finish_reason: finish }]);
}
