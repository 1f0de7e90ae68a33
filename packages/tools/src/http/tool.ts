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
import { conceal } from "./oauth/conceal.ts";
import { type Grant, grantOf } from "./oauth/grant.ts";
import { type Token, Tokens } from "./oauth/tokens.ts";
import { buildRequest } from "./request.ts";
import { type HttpSpec, httpSchema } from "./schema.ts";

const RETRY_STATUSES = [408, 429, 500, 503];
const MISSING_STATUSES = [404, 410];
/** A gateway sends these when it has passed the request on and heard nothing good back. */
const GATEWAY_STATUSES = [502, 504];

export const httpTool: ToolType<HttpSpec> = {
  type: "http",
  schema: httpSchema,
  start() {
    const tokens = new Tokens();
    return { run: (call) => run(call, tokens), close: async () => tokens.close() };
  },
};

async function run(call: ToolCall<HttpSpec>, tokens: Tokens): Promise<ToolOutcome> {
  let request: HttpRequest;
  let grant: Grant | undefined;
  try {
    request = buildRequest(call);
    grant = call.spec.oauth && grantOf(call, call.spec.oauth);
  } catch (error) {
    return { type: "error", result: (error as Error).message };
  }
  if (grant) return runWithToken(call, request, grant, tokens);
  return (await send(call, request)).outcome;
}

async function runWithToken(
  call: ToolCall<HttpSpec>,
  request: HttpRequest,
  grant: Grant,
  tokens: Tokens,
): Promise<ToolOutcome> {
  const kept = tokens.kept(grant);
  const token = kept ?? (await tokens.fetch(grant, call));
  if ("type" in token) return token;

  const sendWith = async (used: Token) => {
    const headers = { ...request.headers, authorization: `Bearer ${used.value}` };
    const { status, outcome } = await send(call, { ...request, headers });
    if (status === 401) tokens.drop(used);
    return { status, outcome: conceal([...grant.secrets, used.value, ...used.earlier], outcome) };
  };
  const { status, outcome } = await sendWith(token);
  // A token that was issued for this call was not stale, and the next would fare no better.
  if (status !== 401 || !kept || outcome.type !== "error") return outcome;
  // A 401 can come from a system behind the target, after the target has acted. So it is never `unsent`: the driver
  // repeats an effect only if it is idempotent, and through the gate. Nor does it show that a user's credential is bad.
  if (call.spec.effect !== "read") return { ...outcome, unauthorized: undefined, retry: { afterMs: 0 } };

  // A read is repeated here, since one that code or another call asks for gets only one attempt.
  const renewed = tokens.kept(grant) ?? (await tokens.fetch(grant, call));
  return "type" in renewed ? renewed : (await sendWith(renewed)).outcome;
}

function send(call: ToolCall<HttpSpec>, request: HttpRequest): Promise<{ status?: number; outcome: ToolOutcome }> {
  return call.http.request(request).then(
    async (response) => ({ status: response.status, outcome: await answered(call.spec, response) }),
    (error) => ({ outcome: unanswered(error) }),
  );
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
  if (status === 401) return { type: "error", result, unauthorized: true };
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
