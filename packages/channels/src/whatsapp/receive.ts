import { createHmac, hash, timingSafeEqual } from "node:crypto";
import { forbidden, Refusal } from "@arreio/runtime";
import type { Vendor } from "../vendor.ts";
import type { WhatsApp } from "./shapes.ts";
import { arrivalsIn } from "./updates.ts";

export const receive: Vendor<WhatsApp>["receive"] = ({ method, query, headers, body }, { settings, tenant, clock }) => {
  if (method === "GET") {
    const token = tenant.secrets.get(settings.verifyToken.secret);
    const challenge = query.get("hub.challenge");
    if (query.get("hub.mode") !== "subscribe" || challenge === null || !matches(query.get("hub.verify_token"), token))
      throw forbidden("This is not a handshake with the channel's verify token.");
    return { arrivals: [], answer: { body: challenge } };
  }

  const secret = tenant.secrets.get(settings.appSecret.secret);
  const signature = secret && `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  if (!matches(headers["x-hub-signature-256"], signature))
    throw new Refusal(401, "invalid_signature", "X-Hub-Signature-256 is not this body's, by the channel's app secret.");
  return { arrivals: arrivalsIn(parse(body), settings, clock.now()) };
};

/** Nothing matches a secret that is not set. */
function matches(given: unknown, expected: string | undefined): boolean {
  if (typeof given !== "string" || !expected) return false;
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", expected, "buffer"));
}

function parse(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new Refusal(400, "invalid_json", "The body is not valid JSON.");
  }
}
