import { createHmac } from "node:crypto";
import { isFromUser, type JournalEvent } from "@arreio/core";
import { type Announcement, publicEvents, type SessionFacts } from "@arreio/runtime";

const MIN_KEY_BYTES = 24;
const SECRET = /^whsec_([A-Za-z0-9+/]+={0,2})$/;

export interface Message {
  id: string;
  body: string;
}

/** Made only of what never changes, so that every attempt sends the same bytes. */
export function bodyOf(event: JournalEvent, sessionId: string, session: SessionFacts): string {
  const { user, agent, externalId, metadata } = session;
  const [{ type, ...fields } = { type: event.type }] = newsOf(event);
  const data = { sessionId, user, agent, externalId, metadata, ...fields };
  return JSON.stringify({ type, timestamp: new Date(event.at).toISOString(), data });
}

function newsOf(event: JournalEvent): { type: string; [field: string]: unknown }[] {
  const { runId } = event;
  if (isFromUser(event)) return [{ type: "message.received", runId, text: event.text, attachments: event.attachments }];
  if (event.type === "call.waiting" && event.for.kind === "credential")
    return [{ type: "credential.needed", runId, callId: event.callId, name: event.for.name }];
  return publicEvents(event, true);
}

export function bodyOfAnnouncement({ type, at, name, detail }: Announcement): string {
  return JSON.stringify({ type, timestamp: new Date(at).toISOString(), data: { name, ...detail } });
}

/** Returns what is wrong instead, if the secret holds no key. */
export function signingKey(secrets: ReadonlyMap<string, string>, name: string): Buffer | string {
  const secret = secrets.get(name);
  if (secret === undefined) return `The secret "${name}" is not set.`;
  const key = Buffer.from(SECRET.exec(secret.trim())?.[1] ?? "", "base64");
  if (key.length >= MIN_KEY_BYTES) return key;
  return `The secret "${name}" must be whsec_ and then at least ${MIN_KEY_BYTES} bytes in Base64.`;
}

export function signedHeaders({ id, body }: Message, key: Buffer, now: number): Record<string, string> {
  const timestamp = `${Math.floor(now / 1000)}`;
  return {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${createHmac("sha256", key).update(`${id}.${timestamp}.${body}`).digest("base64")}`,
  };
}
