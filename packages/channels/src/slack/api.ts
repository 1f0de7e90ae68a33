import { resolveUrl } from "@arreio/core";
import { HttpError, type HttpResponse, readUpTo, redact, retryAfterMs } from "@arreio/runtime";
import { z } from "zod";
import type { Failure, Link } from "../vendor.ts";
import type { SlackShapes } from "./shapes.ts";

const API_URL = "https://slack.com/api";
const MAX_ANSWER_BYTES = 8 * 1024 * 1024;
const DEFAULT_RETRY_MS = 1_000;

/** Slack says of these that part of the call may have succeeded. */
const DOUBTFUL = ["internal_error", "fatal_error"];
const PASSING = [
  "ratelimited",
  "rate_limited",
  "service_unavailable",
  "request_timeout",
  "team_added_to_org",
  "edit_conflict",
];
const ADVICE: Record<string, string> = {
  not_in_channel: "Invite the bot to the channel.",
  channel_not_found: "Check the channel's id, and invite the bot to it.",
  missing_scope: "Give the app the scopes of the manifest, and install it again.",
  invalid_auth: "Check the bot token.",
};

export type SlackLink = Link<SlackShapes>;

export type Method =
  | `chat.${"postMessage" | "postEphemeral" | "update" | "delete"}`
  | `conversations.${"history" | "replies"}`
  | "files.info";

/** With `lost`, Slack may have done it. */
export type Unanswered = { type: "failed" | "lost"; failure: Failure };
export type Answer<Value> = { type: "ok"; value: Value } | Unanswered;

const envelope = z.object({ ok: z.boolean(), error: z.string().max(100).default("unknown_error") });

/** One call of the Web API, sent at most once. Slack's own client would repeat a post whose answer was lost. */
export async function call<Value>(
  link: SlackLink,
  method: Method,
  args: Record<string, unknown>,
  schema: z.ZodType<Value>,
): Promise<Answer<Value>> {
  const access = accessOf(link);
  if (typeof access === "string") return passing("not_configured", access);
  const url = new URL(access.api);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${method}`;
  // Every method takes a form, while only some take JSON.
  const headers = { ...access.headers, "content-type": "application/x-www-form-urlencoded" };

  let response: HttpResponse;
  try {
    response = await link.http.request({ url, method: "POST", headers, body: formOf(args), signal: link.signal });
  } catch (error) {
    if (!(error instanceof HttpError)) throw error;
    if (error.kind === "lost") return lost(error.message);
    return error.kind === "unsent" ? passing("unreachable", error.message) : failed("blocked", error.message);
  }

  const { status } = response;
  const json = await jsonOf(response);
  const afterMs = retryAfterMs(response.headers, link.clock.now());
  if (status === 429) return passing("ratelimited", `Slack limited ${method}.`, afterMs ?? DEFAULT_RETRY_MS);
  const { data: said } = envelope.safeParse(json);
  if (said && !said.ok) {
    const code = redact(link.tenant.secrets, said.error);
    const reason = `Slack answered ${method} with ${code}. ${ADVICE[code] ?? ""}`.trim();
    if (DOUBTFUL.includes(code)) return lost(reason);
    return PASSING.includes(code) ? passing(code, reason, afterMs) : failed(code, reason);
  }
  if (status >= 300 && status < 500) return failed(`http_${status}`, `Slack answered ${method} with ${status}.`);
  const parsed = said && schema.safeParse(json);
  return parsed?.success ? { type: "ok", value: parsed.data } : lost(`Slack's ${status} to ${method} was unreadable.`);
}

/** Or what an admin has to put right. */
export function accessOf({ settings, tenant }: SlackLink): { api: URL; headers: Record<string, string> } | string {
  const token = tenant.secrets.get(settings.token.secret);
  if (token === undefined) return `The secret "${settings.token.secret}" is not set.`;
  const api = resolveUrl(settings.apiUrl ?? API_URL, tenant.vars);
  return typeof api === "string" ? api : { api, headers: { authorization: `Bearer ${token.trim()}` } };
}

function formOf(args: Record<string, unknown>): string {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(args)) {
    if (value !== undefined) form.set(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return form.toString();
}

async function jsonOf({ body }: HttpResponse): Promise<unknown> {
  try {
    return JSON.parse(String(await readUpTo(body, MAX_ANSWER_BYTES)));
  } catch {
    return undefined;
  }
}

const failed = (code: string, reason: string): Unanswered => ({ type: "failed", failure: { code, reason } });

const lost = (reason: string): Unanswered => ({
  type: "lost",
  failure: { code: "no_answer", reason, kind: "passing" },
});

function passing(code: string, reason: string, afterMs?: number): Unanswered {
  return { type: "failed", failure: { code, reason, kind: "passing", afterMs } };
}
