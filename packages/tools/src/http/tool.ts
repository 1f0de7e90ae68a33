import type { JsonObject } from "@arreio/core";
import {
  HttpError,
  type HttpRequest,
  type HttpResponse,
  retryAfterMs,
  type ToolCall,
  type ToolOutcome,
  type ToolType,
} from "@arreio/runtime";
import { readBody } from "./body.ts";
import { buildRequest } from "./request.ts";
import { type HttpSpec, httpSchema } from "./schema.ts";

const RETRY_STATUSES = [408, 429, 500, 503];
const MISSING_STATUSES = [404, 410];
/** A gateway sends these when it has passed the request on and heard nothing good back. */
const GATEWAY_STATUSES = [502, 504];

export const httpTool: ToolType<HttpSpec> = {
  type: "http",
  schema: httpSchema,
  start: () => ({ run }),
};

async function run(call: ToolCall<HttpSpec>): Promise<ToolOutcome> {
  let request: HttpRequest;
  try {
    request = buildRequest(call);
  } catch (error) {
    return { type: "error", result: (error as Error).message };
  }
  return call.http.request(request).then((response) => answered(call.spec, response), unanswered);
}

async function answered(
  { effect, callback, once, idempotent }: HttpSpec,
  response: HttpResponse,
): Promise<ToolOutcome> {
  const { status } = response;
  if (GATEWAY_STATUSES.includes(status)) {
    response.body.destroy();
    return { type: "lost", cause: `A gateway answered ${status} in the target's place` };
  }
  // Many servers redirect after a successful POST. And a 500 must not free a `once` value for a call under a new key.
  if (effect !== "read" && ((status >= 300 && status < 400) || (status === 500 && once && idempotent))) {
    response.body.destroy();
    return { type: "lost", cause: `The target answered ${status}, which does not say whether it acted` };
  }
  if (status === 202 && callback) {
    response.body.destroy();
    return { type: "wait", for: { kind: "callback" }, timeoutMs: callback.timeout };
  }

  const { content, fault } = await readBody(response);
  if (status < 300) {
    if (!fault) return { type: "ok", result: content === undefined ? { status } : content };
    return effect === "read"
      ? { type: "error", result: { status, note: `The response's body ${fault}.` } }
      : { type: "ok", result: { status, note: `The call succeeded, but the response's body ${fault}.` } };
  }

  const result: JsonObject = content === undefined ? { status } : { status, body: content };
  if (fault) result.note = `The response's body ${fault}.`;
  if (MISSING_STATUSES.includes(status)) return { type: "error", result, missing: true };
  if (!RETRY_STATUSES.includes(status)) return { type: "error", result };
  return { type: "error", result, retry: { afterMs: retryAfterMs(response.headers) } };
}

function unanswered(error: unknown): ToolOutcome {
  if (!(error instanceof HttpError)) throw error;
  if (error.kind === "lost") return { type: "lost", cause: error.message.replace(/\.$/, "") };
  if (error.kind === "forbidden") return { type: "error", result: error.message, forbidden: true };
  return { type: "error", result: error.message, ...(error.kind === "unsent" && { retry: { unsent: true } }) };
}
