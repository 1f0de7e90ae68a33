import { digest, durationMs, type JsonObject } from "@arreio/core";
import { type AnnouncementRef, type EventRef, NotServed, type TaskHost } from "@arreio/runtime";
import { bodyOf, bodyOfAnnouncement } from "./message.ts";
import type { Webhook } from "./schema.ts";
import { send } from "./send.ts";

/** The wait after each failed attempt: a little over three days in all. */
const WAITS_MS = ["2s", "10s", "1m", "5m", "30m", "2h", "5h", "10h", "14h", "20h", "24h"].map(durationMs);
const MAX_RETRY_AFTER_MS = durationMs("24h");
/** Each wait is longer by up to this share, so that deliveries which failed together don't return together. */
const JITTER = 0.1;
const TO_ENABLE = "Apply the config again to turn the webhook back on.";

/** `blocked`: admins have been told that it cannot be sent. */
export type Delivery = (EventRef | AnnouncementRef) & { attempt?: number; blocked?: boolean };

type Host = TaskHost<Webhook, Delivery>;

/** What a delivery tells of. `place` is unique in the tenant, `about` is for the audit log, and `lost` says why there is no `body`. */
type Subject = { place: string; about: JsonObject; body: string | undefined; lost: string };

/** Makes one attempt, and leaves a task for the next if it failed. */
export async function deliver(name: string, delivery: Delivery, host: Host): Promise<void> {
  const { attempt = 1, blocked = false, ...ref } = delivery;
  const { tenant, entry: webhook, clock } = host;
  if (tenant.suspended) throw new NotServed();

  const subject = await ("auditId" in ref ? announced(ref, host) : journaled(ref, host));
  const id = `msg_${digest(`${tenant.uid}/${name}/${subject.place}`)}`;
  const about = { webhookId: id, ...subject.about };
  const abandon = (reason: string, attempts: number) => host.audit("webhook.abandon", { ...about, attempts, reason });
  if (!webhook) return abandon("The webhook was removed from the config.", attempt - 1);
  if (!subject.body) return abandon(subject.lost, attempt - 1);

  const outcome = await send({ id, body: subject.body }, webhook, host);
  if (outcome.type === "delivered") return;
  if (outcome.type === "gone") {
    const reason = "The endpoint answered 410.";
    if (await host.unsubscribe()) await host.audit("webhook.disable", { reason: `${reason} ${TO_ENABLE}` });
    return abandon(reason, attempt);
  }

  const waitMs = WAITS_MS[attempt - 1];
  if (waitMs === undefined) return abandon(outcome.reason, attempt);
  if (outcome.type === "blocked" && !blocked) await host.audit("webhook.block", { ...about, reason: outcome.reason });
  const askedMs = Math.min(outcome.afterMs ?? 0, MAX_RETRY_AFTER_MS);
  await host.enqueue({
    data: { ...ref, attempt: attempt + 1, blocked: outcome.type === "blocked" },
    due: clock.now() + Math.round(Math.max(waitMs, askedMs) * (1 + JITTER * clock.random())),
    key: `${id}/${attempt + 1}`,
  });
}

async function journaled({ sessionId, seq }: EventRef, host: Host): Promise<Subject> {
  const found = await host.readEvent({ sessionId, seq });
  return {
    place: `${sessionId}/${seq}`,
    about: { sessionId, ...(found && { type: found.event.type, runId: found.event.runId }) },
    body: found && bodyOf(found.event, sessionId, found.session),
    lost: "The session was deleted.",
  };
}

async function announced({ auditId }: AnnouncementRef, host: Host): Promise<Subject> {
  const found = await host.readAnnouncement({ auditId });
  return {
    place: `audit/${auditId}`,
    about: found ? { type: found.type, name: found.name } : {},
    body: found && bodyOfAnnouncement(found),
    lost: "Its entry in the audit log has expired.",
  };
}
