import { durationMs } from "@arreio/core";
import { redact, type TenantTransaction } from "@arreio/runtime";
import { recordConsent } from "../contacts.ts";
import type { Failure, Sent } from "../vendor.ts";
import { type Channel, leave, query, SECTION } from "../work.ts";
import { UNCONFIRMED } from "./failures.ts";
import { addRow } from "./queue.ts";
import type { OutboxRow } from "./table.ts";

/** The wait after each failed attempt: a little under two hours in all. */
const WAITS_MS = ["1s", "2s", "4s", "15s", "1m", "4m", "15m", "30m", "1h"].map(durationMs);
const MAX_RETRY_AFTER_MS = durationMs("1h");
/** Sends of one message, where none of them is known to have arrived or not. */
const MAX_IN_DOUBT = 3;
const MAX_REASON_CHARS = 500;

/** Records what an attempt came to. `sent_at` stays only where the message may have left, since rates count by it. */
export async function settle(tx: TenantTransaction, channel: Channel, row: OutboxRow, sent: Sent): Promise<void> {
  const set = (columns: string, ...values: unknown[]) =>
    tx.query(`update channel_outbox set ${columns} where id = $1`, [row.id, ...values]);
  const dueIn = "due_at = now() + $2::float8 * interval '1 ms'";

  switch (sent.type) {
    case "sent":
      await set(`status = 'sent', failure = null, ${dueIn}, vendor_id = $3`, sent.holdMs ?? 0, sent.vendorId ?? null);
      return;
    case "skipped":
      await set("status = 'skipped', sent_at = null");
      return;
    case "unfinished":
      await set(`status = 'pending', attempts = 0, in_doubt = false, sent_at = null, ${dueIn}`, sent.afterMs);
      return;
    case "held":
      return hold(tx, channel, row, sent.meanwhile);
    case "lost":
      if (row.inDoubt && row.attempts >= MAX_IN_DOUBT) return fail(tx, channel, row, UNCONFIRMED);
      await set(
        `status = 'pending', in_doubt = true, sent_at = null, ${dueIn}`,
        channel.vendor.doubtMs(channel.settings),
      );
      return;
    case "failed":
      return fail(tx, channel, row, sent.failure);
  }
}

async function hold(tx: TenantTransaction, { name }: Channel, row: OutboxRow, meanwhile: unknown): Promise<void> {
  // They may have written since this attempt began, and then nothing would release it.
  const [contact] = await tx.query<{ wrote: boolean | null }>(
    `select heard_at > $2::timestamptz + interval '1 ms' or ($3 and not shut) as wrote
     from channel_contacts where id = $1 for share`,
    [row.contactId, new Date(row.heardAt ?? 0).toISOString(), row.shut ?? false],
  );
  const status = contact?.wrote ? "pending" : "held";
  await tx.query("update channel_outbox set status = $2, sent_at = null where id = $1", [row.id, status]);
  const key = `meanwhile/${row.lane}/${row.heardAt}`;
  if (status === "held") await addRow(tx, name, { ...row, key, kind: "said", payload: meanwhile });
}

async function fail(tx: TenantTransaction, channel: Channel, row: OutboxRow, failure: Failure): Promise<void> {
  const { code, kind, afterMs = 0 } = failure;
  const { id, contactId } = row;
  if (kind === "closed") {
    const shut = "update channel_contacts set shut = true where id = $1 and heard_at <= $2";
    await tx.query(shut, [contactId, new Date(row.createdAt).toISOString()]);
  }
  if (kind === "refused" && contactId)
    await recordConsent(tx, contactId, { given: false, quiet: true, at: channel.clock.now() });

  const waitMs = kind === "passing" || kind === "closed" ? WAITS_MS[row.attempts - 1] : undefined;
  const isMessage = row.kind !== "working" && row.kind !== "resting";
  const status = waitMs !== undefined ? "pending" : isMessage ? "failed" : "skipped";
  const reason = redact(channel.tenant.secrets, failure.reason).slice(0, MAX_REASON_CHARS);
  await tx.query(
    `update channel_outbox set status = $2, failure = $3::text::json, sent_at = null,
       due_at = now() + $4::float8 * interval '1 ms' where id = $1`,
    [id, status, JSON.stringify({ code, reason }), Math.max(waitMs ?? 0, Math.min(afterMs, MAX_RETRY_AFTER_MS))],
  );
  if (status !== "failed") return;
  tx.audit(SECTION, "delivery.fail", id, { channel: channel.name, code });
  leave(tx, channel.name, { failed: id });
}

/** Tells the session, and so its webhooks. */
export async function reportFailure(channel: Channel, id: string): Promise<void> {
  const [row] = await query<{ sessionId: string; runId: string | null; failure: Failure; key: string }>(
    channel,
    `select session_id as "sessionId", run_id as "runId", failure, id || '/' || extract(epoch from due_at) as key
     from channel_outbox where id = $1 and status = 'failed' and session_id is not null`,
    [id],
  );
  if (!row) return;
  const { sessionId, runId, failure, key } = row;
  await channel.sessions.failDelivery(sessionId, key, { channel: channel.name, ...failure, runId: runId ?? undefined });
}
