import { digest, isJsonObject, type JsonObject, parseExactJson } from "@arreio/core";
import {
  type Http,
  HttpError,
  type HttpRequest,
  readUpTo,
  retryAfterMs,
  type ToolCall,
  type ToolOutcome,
} from "@arreio/runtime";
import { DEFAULT_HEADERS, FORM_TYPE } from "../request.ts";
import type { OAuth } from "../schema.ts";
import { parseTemplate, type Template } from "../template.ts";
import { buildUrl } from "../url.ts";

const MAX_ANSWER_BYTES = 64 * 1024;
const TOKEN = /^[!-~]{1,16384}$/;
/** Of a refusal, only one of these is passed on: its other words may quote the credentials. */
const ERROR_CODES = [
  ...["access_denied", "invalid_client", "invalid_grant", "invalid_request", "invalid_scope", "invalid_target"],
  ...["unauthorized_client", "unsupported_grant_type"],
];

/** A request for a token, by RFC 6749's client credentials grant. */
export interface Grant {
  /** The same for calls that may share a token. */
  key: string;
  request: Omit<HttpRequest, "signal">;
  /** What the request holds that nobody may read. */
  secrets: string[];
}

export type Issued = { value: string; lifetimeMs?: number };
export type NoToken = Extract<ToolOutcome, { type: "error" }>;

/** Throws, in words for the model, when a secret or a variable is not set. */
export function grantOf({ tenant, vars, resolve }: ToolCall, oauth: OAuth): Grant {
  const { scopes, clientAuth, audience, resource } = oauth;
  // A secret that was read from a file often ends in a line break.
  const id = `${resolve(oauth.clientId)}`.trim();
  const secret = `${resolve(oauth.clientSecret)}`.trim();
  const basic = btoa(`${formEncoded(id)}:${formEncoded(secret)}`);

  const url = buildUrl({ vars, input: {} }, parseTemplate(oauth.tokenUrl) as Template, []);
  const headers = {
    ...DEFAULT_HEADERS,
    accept: "application/json",
    "content-type": FORM_TYPE,
    ...(clientAuth === "basic" && { authorization: `Basic ${basic}` }),
  };
  const body = new URLSearchParams({
    grant_type: "client_credentials",
    ...(scopes.length > 0 && { scope: scopes.toSorted().join(" ") }),
    ...(audience && { audience }),
    ...(resource && { resource }),
    ...(clientAuth === "body" && { client_id: id, client_secret: secret }),
  }).toString();
  const request = { url, method: "POST", headers, body };
  return { key: digest(JSON.stringify([tenant.uid, request])), request, secrets: [secret, basic] };
}

/** Asks once. Whatever becomes of this request, the call that wanted the token has not left. */
export async function requestToken({ request }: Grant, http: Http, signal: AbortSignal): Promise<Issued | NoToken> {
  const { host } = request.url;
  try {
    const { status, headers, body } = await http.request({ ...request, signal });
    const json = parseExactJson(new TextDecoder().decode(await readUpTo(body, MAX_ANSWER_BYTES)));
    const answer = isJsonObject(json) ? json : {};
    if (status < 300) return issued(answer) ?? noToken(`${host} answered with no usable access_token.`);

    const code = ERROR_CODES.find((known) => known === answer.error);
    const cause = `${host} answered ${status}${code ? ` (${code})` : ""}.`;
    const isPassing = status >= 500 || status === 408 || status === 429;
    return noToken(cause, isPassing ? { retry: { unsent: true, afterMs: retryAfterMs(headers) } } : {});
  } catch (error) {
    if (!(error instanceof HttpError)) return noToken(`The answer of ${host} was cut short.`, TRY_AGAIN);
    if (error.kind === "forbidden") return noToken(error.message, { forbidden: true });
    return noToken(error.message, error.kind === "refused" ? {} : TRY_AGAIN);
  }
}

export const TRY_AGAIN = { retry: { unsent: true } } as const;

export function noToken(cause: string, more: Pick<NoToken, "retry" | "forbidden"> = {}): NoToken {
  return { type: "error", result: `The call was not sent, for lack of an access token. ${cause}`, ...more };
}

function issued({ access_token: value, expires_in: lifetime }: JsonObject): Issued | undefined {
  if (typeof value !== "string" || !TOKEN.test(value)) return undefined;
  // Some providers write the number as a string.
  const seconds = Number.parseFloat(`${lifetime}`);
  return { value, lifetimeMs: seconds >= 0 ? seconds * 1000 : undefined };
}

function formEncoded(text: string): string {
  return new URLSearchParams({ "": text }).toString().slice(1);
}
