import { type Json, type JsonObject, NO_USAGE, textOf } from "@arreio/core";
import { consult, endpointFor, type ModelPorts } from "./act/consult.ts";
import { type Http, HttpError } from "./ports/http.ts";
import type { Endpoint } from "./ports/models.ts";
import { ProviderError, type Providers, type TenantFacts } from "./ports/tenant.ts";
import { readUpTo } from "./read-up-to.ts";
import { redact } from "./secrets.ts";

const OPENAI_URL = "https://api.openai.com/v1";
const MAX_RESPONSE_BYTES = 64 * 1024 * 1024;
const MAX_QUOTED_CHARS = 300;

/** The providers of a tenant's present config, for capabilities. `http` is the guarded client. */
export function providersOf(ports: ModelPorts, http: Http, tenant: TenantFacts): Providers {
  const { config, secrets } = tenant;
  const rules = { pinned: config, secrets, session: { tenant }, present: tenant };
  return {
    async ask(modelName, { instructions, message }, signal) {
      const model = config.models.get(modelName);
      if (!model) return { error: `The model "${modelName}" is not defined.`, usage: NO_USAGE, costUsd: 0 };
      const { name, maxOutputTokens, effort } = model;
      const request = {
        model: name,
        instructions,
        messages: [message],
        tools: [],
        toolChoice: "none" as const,
        maxOutputTokens,
        effort,
      };
      const outcome = await consult(ports, { rules, modelName, model, request }, { signal });
      const spent = { usage: outcome.usage, costUsd: outcome.costUsd };
      if (outcome.type === "failure") return { ...spent, error: outcome.failure.message };
      if (outcome.finish === "length") return { ...spent, error: "The answer was cut short by its limit on tokens." };
      return outcome.finish === "refusal"
        ? { ...spent, error: "The model refused." }
        : { ...spent, text: textOf(outcome.parts) };
    },

    async post(provider, path, body, signal) {
      if (!config.providers.has(provider)) throw new ProviderError(`The provider "${provider}" is not defined.`, false);
      const admission = ports.health.admit(tenant, config.version, `provider/${provider}${path}`);
      if ("waitMs" in admission) {
        throw new ProviderError(`The provider "${provider}" keeps failing, so its circuit breaker is open.`, true);
      }
      try {
        const answer = await post(http, endpointFor(ports, rules, provider), path, body, signal);
        admission.report(true);
        return answer;
      } catch (error) {
        const isSilence = signal.aborted || (error instanceof HttpError && ["unsent", "lost"].includes(error.kind));
        const passing = error instanceof ProviderError ? error.passing : isSilence;
        // A call that we stopped says nothing of the provider. One that timed out does.
        if (!signal.aborted || signal.reason?.name === "TimeoutError") admission.report(!passing);
        const reason = signal.aborted ? "no answer came in time" : redact(secrets, (error as Error).message);
        throw new ProviderError(`The provider "${provider}" failed: ${reason.slice(0, MAX_QUOTED_CHARS)}`, passing);
      }
    },
  };
}

async function post(
  http: Http,
  { baseUrl = OPENAI_URL, apiKey, headers }: Endpoint,
  path: string,
  content: JsonObject | FormData,
  signal: AbortSignal,
): Promise<Json> {
  const encoded = content instanceof FormData ? new Response(content) : Response.json(content);
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  const response = await http.request({
    url,
    method: "POST",
    headers: {
      ...Object.fromEntries(encoded.headers),
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
      ...Object.fromEntries(new Headers(headers)),
    },
    body: new Uint8Array(await encoded.arrayBuffer()),
    signal,
  });

  const bytes = await readUpTo(response.body, MAX_RESPONSE_BYTES);
  if (!bytes) throw new ProviderError(`its answer is over ${MAX_RESPONSE_BYTES} bytes`, false);
  const text = bytes.toString();
  const { status } = response;
  if (status >= 300)
    throw new ProviderError(`it answered ${status}: ${text}`, [408, 429].includes(status) || status >= 500);
  try {
    return JSON.parse(text);
  } catch {
    throw new ProviderError("its answer is not JSON", false);
  }
}
