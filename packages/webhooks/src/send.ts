import { resolveUrl } from "@arreio/core";
import { HttpError, MAX_TASK_MS, NotServed, retryAfterMs, type TaskHost } from "@arreio/runtime";
import { type Message, signedHeaders, signingKey } from "./message.ts";
import type { Webhook } from "./schema.ts";

const TIMEOUT_MS = MAX_TASK_MS / 2;

export type Attempt =
  | { type: "delivered" }
  /** The endpoint wants no more. */
  | { type: "gone" }
  | { type: "failed"; reason: string; afterMs?: number }
  /** Nothing can be sent until an admin or the operator changes something. */
  | { type: "blocked"; reason: string; afterMs?: undefined };

type Host = Pick<TaskHost<Webhook, unknown>, "tenant" | "http" | "clock" | "signal">;

/** One attempt. Throws if the process is shutting down, which is not the endpoint's failure. */
export async function send(
  message: Message,
  webhook: Webhook,
  { tenant, http, clock, signal }: Host,
): Promise<Attempt> {
  const key = signingKey(tenant.secrets, webhook.secret.secret);
  if (typeof key === "string") return { type: "blocked", reason: key };
  const url = resolveUrl(webhook.url, tenant.vars);
  if (typeof url === "string") return { type: "blocked", reason: url };

  if (signal.aborted) throw new NotServed();
  const deadline = new AbortController();
  const abort = () => deadline.abort();
  const callOff = clock.after(TIMEOUT_MS, abort);
  signal.addEventListener("abort", abort);
  try {
    const { status, headers, body } = await http.request({
      url,
      method: "POST",
      headers: signedHeaders(message, key, clock.now()),
      body: message.body,
      signal: deadline.signal,
    });
    body.destroy();
    if (status >= 200 && status < 300) return { type: "delivered" };
    if (status === 410) return { type: "gone" };
    return { type: "failed", reason: `The endpoint answered ${status}.`, afterMs: retryAfterMs(headers, clock.now()) };
  } catch (error) {
    if (signal.aborted) throw new NotServed();
    if (!(error instanceof HttpError)) throw error;
    if (deadline.signal.aborted) return { type: "failed", reason: `No answer came within ${TIMEOUT_MS / 1000} s.` };
    return {
      type: error.kind === "refused" || error.kind === "forbidden" ? "blocked" : "failed",
      reason: error.message,
    };
  } finally {
    callOff();
    signal.removeEventListener("abort", abort);
  }
}
