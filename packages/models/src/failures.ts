import { isJsonObject, type Json, type JsonObject, type ModelFailure, parseJson } from "@arreio/core";
import { HttpError, type HttpResponse, retryAfterMs } from "@arreio/runtime";

const OUT_OF_CREDIT = /insufficient_quota|enforced_spend_limit_reached|billing_error/;

const OVERFLOW = new RegExp(
  [
    "prompt is too long", // Anthropic
    "exceed context limit", // Anthropic, counting max_tokens
    "context_length_exceeded", // OpenAI
    "string_above_max_length", // OpenAI, for one message
    "exceeds the context window", // OpenAI
    "maximum context length", // vLLM, DeepSeek, OpenRouter
    "exceed_context_size_error", // llama.cpp
    "input token count.{0,40}exceeds the maximum", // Gemini
  ].join("|"),
  "i",
);

const CONTENT_PATH = /^(messages|input)\b/;
const CONTENT_FAULT = /content_filter|content_policy|invalid_prompt|content filtering|surrogate/i;

/** An error inside a stream has no status, but these codes stand for one. */
const STATUS_OF_CODE: Record<string, number> = {
  invalid_request_error: 400,
  invalid_prompt: 400,
  content_filter: 400,
  authentication_error: 401,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_exceeded: 429,
};

/** Carries a failure out of the depths of a call. */
export class Failure extends Error {
  readonly failure: ModelFailure;

  constructor(failure: ModelFailure) {
    super(failure.message);
    this.failure = failure;
  }
}

export function retryable(message: string): Failure {
  return new Failure({ kind: "retryable", message });
}

export function stalled(idleMs: number): Failure {
  return new Failure({ kind: "retryable", cause: "stalled", message: `The provider sent nothing for ${idleMs} ms.` });
}

export function toFailure(error: unknown): ModelFailure {
  if (error instanceof Failure) return error.failure;
  const transient = error instanceof HttpError && (error.kind === "unsent" || error.kind === "lost");
  return { kind: transient ? "retryable" : "fatal", message: (error as Error).message };
}

/** For a response that is not a stream. */
export function responseFailure({ status, headers }: HttpResponse, body: string): Failure {
  const error = describe(parseJson(body) ?? body);
  const what = status < 300 ? `${status} with no event stream` : status;
  const failure = sort(status < 300 ? (error.status ?? status) : status, error, `The provider answered ${what}`);
  const exactMs = Number.parseFloat(String(headers["retry-after-ms"]));
  const wait = Number.isFinite(exactMs) && exactMs >= 0 ? exactMs : retryAfterMs(headers);
  return new Failure(failure.kind === "retryable" && wait !== undefined ? { ...failure, retryAfterMs: wait } : failure);
}

/** For an error that a stream reports. One that says nothing of its cause is taken to be the server's. */
export function streamFailure(event: unknown): Failure {
  const error = describe(event as Json);
  return new Failure(sort(error.status ?? 500, error, "The provider's stream failed"));
}

function sort(status: number, { message, codes, param }: ReturnType<typeof describe>, lead: string): ModelFailure {
  const failure = { message: message ? `${lead}: ${message}` : `${lead}.` };
  const said = `${codes} ${message}`;
  if (OUT_OF_CREDIT.test(codes)) return { kind: "fatal", ...failure };
  // Before the status, because llama.cpp reports an overflow as a 500.
  if (status === 413 || (status !== 429 && OVERFLOW.test(said))) return { kind: "overflow", ...failure };
  if ([408, 409, 429].includes(status) || status >= 500) return { kind: "retryable", ...failure };

  const blamesContent = CONTENT_PATH.test(param) || CONTENT_PATH.test(message) || CONTENT_FAULT.test(said);
  return {
    kind: "fatal",
    ...failure,
    ...((status === 400 || status === 422) && blamesContent && { badContent: true }),
  };
}

/** Reads the many shapes of an error: wrapped or bare, an object or a string, and from Gemini in an array. */
function describe(body: Json) {
  const outer = Array.isArray(body) ? body[0] : body;
  const inner = fields(outer).error ?? outer;
  const { message = inner, detail, type, code, param, details, metadata } = fields(inner);
  const codes = strings(code, type, fields(details).error_code);
  return {
    // OpenRouter keeps the words of the provider behind it in `raw`.
    message: strings(message, detail, fields(metadata).raw).join(" ").trim(),
    codes: codes.join(" "),
    param: typeof param === "string" ? param : "",
    status: typeof code === "number" && code >= 400 ? code : codes.map((name) => STATUS_OF_CODE[name]).find(Number),
  };
}

function fields(value: Json | undefined): Partial<JsonObject> {
  return isJsonObject(value) ? value : {};
}

function strings(...values: unknown[]): string[] {
  return values.filter((value) => typeof value === "string");
}
