import { createHmac, timingSafeEqual } from "node:crypto";
import { type HookRequest, Refusal } from "@arreio/runtime";

const MAX_AGE_MS = 5 * 60_000;

/** Throws unless Slack signed these bytes within the last five minutes. */
export function verify({ headers, body }: HookRequest, secret: string, now: number): void {
  const timestamp = String(headers["x-slack-request-timestamp"]);
  const claimed = /^v0=([0-9a-f]{64})$/.exec(String(headers["x-slack-signature"]))?.[1];
  const expected = createHmac("sha256", secret).update(`v0:${timestamp}:`).update(body).digest();
  if (!claimed || !timingSafeEqual(Buffer.from(claimed, "hex"), expected)) {
    throw new Refusal(401, "invalid_signature", "X-Slack-Signature does not match the channel's signing secret.");
  }
  if (!(Math.abs(now - Number(timestamp) * 1000) <= MAX_AGE_MS)) {
    throw new Refusal(401, "invalid_signature", "X-Slack-Request-Timestamp is more than five minutes from now.");
  }
}
