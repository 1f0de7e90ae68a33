import { parseJson, resolveUrl } from "@arreio/core";
import { HttpError, type HttpResponse, readUpTo, retryAfterMs } from "@arreio/runtime";
import { z } from "zod";
import type { Failure, Link } from "../vendor.ts";
import { failureOf, graphError } from "./errors.ts";
import type { WhatsApp } from "./shapes.ts";

const GRAPH_URL = "https://graph.facebook.com";
const VERSION = "v25.0";
const MAX_ANSWER_BYTES = 256 * 1024;
/** Where Meta keeps media. The token goes nowhere else but the Graph API, or `apiUrl`. */
const META_HOST = /\.(facebook\.com|fbsbx\.com|fbcdn\.net|whatsapp\.net)$/;

/** With `lost`, the request may have had its effect. */
export type Failed = { failure: Failure; lost?: boolean };
type Bytes = Pick<HttpResponse, "status" | "headers"> & { bytes: Buffer | undefined };

/** A GET, or with a `body` a POST, of a path in the Graph API. */
export async function callGraph(
  link: Link<WhatsApp>,
  path: string,
  body?: object,
): Promise<{ json: unknown } | Failed> {
  const base = resolveUrl(link.settings.apiUrl ?? GRAPH_URL, link.tenant.vars);
  if (typeof base === "string") return { failure: { code: "not_configured", reason: base } };
  const root = base.origin + base.pathname.replace(/\/$/, "");
  const url = new URL(`${/\/v\d+\.\d+$/.test(root) ? root : `${root}/${VERSION}`}/${path}`);
  const answer = await request(link, url, MAX_ANSWER_BYTES, body);
  if ("failure" in answer) return answer;

  const { status, headers, bytes } = answer;
  const json = bytes && parseJson(bytes.toString());
  if (status >= 200 && status < 300) return { json };
  const error = z.object({ error: graphError }).safeParse(json).data?.error;
  const failure = error ? failureOf(error) : { code: `http_${status}`, reason: `The API answered ${status}.` };
  if (status === 429 || status >= 500) failure.kind ??= "passing";
  failure.afterMs = retryAfterMs(headers, link.clock.now()) ?? failure.afterMs;
  // A gateway's error says nothing of what happened behind it.
  return { failure, lost: !error && status >= 500 && status !== 503 };
}

/** One request with the token. `bytes` is undefined past `maxBytes`. */
export async function request(
  link: Link<WhatsApp>,
  url: URL,
  maxBytes: number,
  body?: object,
): Promise<Bytes | Failed> {
  const { settings, tenant, http, signal } = link;
  const token = tenant.secrets.get(settings.token.secret)?.trim();
  if (!token)
    return { failure: { code: "not_configured", reason: `The secret "${settings.token.secret}" is not set.` } };
  if (!isTrusted(url, link)) return { failure: { code: "not_meta", reason: "The address is not one of Meta's." } };
  try {
    const {
      status,
      headers,
      body: stream,
    } = await http.request({
      url,
      method: body ? "POST" : "GET",
      headers: {
        authorization: `Bearer ${token}`,
        "user-agent": "arreio",
        ...(body && { "content-type": "application/json" }),
      },
      body: body && JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
      signal,
      followRedirects: !body,
    });
    return { status, headers, bytes: await readUpTo(stream, maxBytes) };
  } catch (error) {
    // Any other error is that of a body which broke off.
    const { kind, message } = error instanceof HttpError ? error : { kind: "lost", message: "The answer broke off." };
    if (kind === "forbidden" || kind === "refused") return { failure: { code: "blocked", reason: message } };
    return { failure: { code: "unreachable", reason: message, kind: "passing" }, lost: kind === "lost" };
  }
}

function isTrusted(url: URL, { settings, tenant }: Link<WhatsApp>): boolean {
  const api = resolveUrl(settings.apiUrl ?? GRAPH_URL, tenant.vars);
  return (
    (typeof api !== "string" && api.origin === url.origin) || (url.protocol === "https:" && META_HOST.test(url.host))
  );
}
