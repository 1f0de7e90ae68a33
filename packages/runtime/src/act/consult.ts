import {
  type Model,
  type ModelFailure,
  type ModelRequest,
  NO_USAGE,
  type Present,
  type Provider,
  resolveUrl,
  type SecretValue,
  type Spent,
} from "@arreio/core";
import type { SessionRef } from "../ports/journal.ts";
import type { Endpoint, ModelCall, ModelOutcome } from "../ports/models.ts";
import { OPERATOR_PROVIDER, type Ports } from "../ports/ports.ts";
import type { Rules } from "../rules.ts";
import { redact, reveal } from "../secrets.ts";

const MAX_FAILURE_CHARS = 2_000;

/** The reason for stopping a call whose model took too long. Unlike any other stop, it counts against the model. */
export const TOO_SLOW = Symbol("too slow");

export type ModelPorts = Pick<Ports, "models" | "health" | "operatorEndpoint">;
type Asker = Pick<Rules, "pinned" | "secrets"> & {
  session: Pick<SessionRef, "tenant">;
  present: Pick<Present, "vars">;
};

/** Calls a model once, unless its breaker is open. Secrets go in here, and are taken out of any failure. */
export async function consult(
  ports: ModelPorts,
  { rules, modelName, model, request }: { rules: Asker; modelName: string; model: Model; request: ModelRequest },
  { signal, onDelta, onCall }: Pick<ModelCall, "signal" | "onCall"> & Partial<Pick<ModelCall, "onDelta">>,
): Promise<ModelOutcome & Spent> {
  const unsent = (failure: ModelFailure) => ({ type: "failure", failure, usage: NO_USAGE, costUsd: 0 }) as const;
  let endpoint: Endpoint;
  try {
    endpoint = endpointFor(ports, rules, model.provider);
  } catch (error) {
    return unsent({ kind: "fatal", message: (error as Error).message });
  }

  const admission = ports.health.admit(rules.session.tenant, rules.pinned.version, `model/${modelName}`);
  if ("waitMs" in admission) {
    const message = `The model "${modelName}" keeps failing, so its circuit breaker is open.`;
    return unsent({ kind: "retryable", cause: "circuit", message, retryAfterMs: admission.waitMs });
  }
  const outcome = await ports.models.call({
    endpoint,
    request,
    signal,
    idleMs: model.idleTimeout,
    onCall,
    onDelta(type, text) {
      // Other runs are waiting on a probe, and a whole reply may take long.
      if (admission.isProbe) admission.report(true);
      onDelta?.(type, text);
    },
  });

  const costUsd = ports.models.cost(endpoint, model, outcome.usage);
  if (outcome.type === "reply") {
    admission.report(true);
    return { ...outcome, costUsd };
  }
  const { failure } = outcome;
  // A provider that refuses a request, or says when to come back, is up.
  if (!signal.aborted || signal.reason === TOO_SLOW)
    admission.report(failure.kind !== "retryable" || failure.retryAfterMs !== undefined);
  const message = redact(rules.secrets, failure.message).slice(0, MAX_FAILURE_CHARS);
  return { ...outcome, failure: { ...failure, message }, costUsd };
}

export function endpointFor(
  { operatorEndpoint }: ModelPorts,
  { pinned, secrets, present }: Asker,
  name: string,
): Endpoint {
  if (name === OPERATOR_PROVIDER && operatorEndpoint) return operatorEndpoint;
  const { type, baseUrl, apiKey, headers } = pinned.providers.get(name) as Provider;
  const url = baseUrl?.startsWith("{") ? resolveUrl(baseUrl, present.vars) : undefined;
  if (typeof url === "string") throw new Error(url);
  const text = (value: string | SecretValue) => (typeof value === "string" ? value : reveal(secrets, value));
  return {
    owner: "tenant",
    type,
    baseUrl: url?.href ?? baseUrl,
    apiKey: apiKey && text(apiKey),
    headers: headers && Object.fromEntries(Object.entries(headers).map(([header, value]) => [header, text(value)])),
  };
}
