import type { Json } from "@arreio/core";
import type { TenantTransaction } from "@arreio/runtime";
import { windowStart } from "../contacts.ts";
import { type Progress, workLane } from "../lane.ts";
import type { Delivery, Sent } from "../vendor.ts";
import { type Channel, query, withLink } from "../work.ts";
import { OPTED_OUT, UNMAPPED } from "./failures.ts";
import { settle } from "./outcome.ts";
import { waitFor } from "./pace.ts";
import { OUTBOX_ROWS, type OutboxRow } from "./table.ts";

const EARLIER = `
  select earlier.payload, earlier.vendor_id as "vendorId", earlier.notes
  from channel_outbox this join channel_outbox earlier using (lane, topic)
  where this.id = $1 and earlier.position < this.position and earlier.status in ('sent', 'delivered', 'read')
  order by earlier.position desc limit 1`;

/** Sends a lane's messages, one at a time and in order: commit the intent, send, commit the outcome. */
export function sendOutbox(channel: Channel, lane: string): Promise<void> {
  return workLane(channel, lane, { outbox: lane }, async () => {
    const next = await channel.tenant.transaction((tx) => begin(tx, channel, lane));
    if (typeof next === "string" || "afterMs" in next) return next;

    const { row, delivery } = next;
    const sent = await withLink(channel, (link) => channel.vendor.send(delivery, link));
    await channel.tenant.transaction(async (tx) => {
      // A status may have come first, and knows better.
      const [now] = await tx.query<OutboxRow>(`${OUTBOX_ROWS} where outbox.id = $1 for update of outbox`, [row.id]);
      if (now?.status === "sending") await settle(tx, channel, { ...now, heardAt: row.heardAt, shut: row.shut }, sent);
    });
    return "more";
  });
}

async function begin(
  tx: TenantTransaction,
  channel: Channel,
  lane: string,
): Promise<Progress | { row: OutboxRow; delivery: Delivery }> {
  const [row] = await tx.query<OutboxRow>(
    `${OUTBOX_ROWS} where lane = $1 and status in ('pending', 'sending') order by position limit 1 for update of outbox`,
    [lane],
  );
  if (!row) return "idle";
  const foregone = foregoneOutcome(row);
  if (foregone) return settle(tx, channel, row, foregone).then(() => "more");
  const afterMs = Math.max(row.dueInMs, await waitFor(tx, channel, lane));
  if (afterMs > 0) return { afterMs };

  const { id, address, payload, inDoubt, createdAt } = row;
  tx.query("update channel_outbox set status = 'sending', attempts = attempts + 1, sent_at = now() where id = $1", [
    id,
  ]);
  const [earlier] = await tx.query<{ payload: unknown; vendorId: string | null; notes: Json }>(EARLIER, [id]);
  const delivery: Delivery = {
    ...{ id, address, payload, inDoubt, createdAt },
    heardAt: windowStart(row),
    optedOut: row.optedOut ?? false,
    earlier: earlier && { ...earlier, vendorId: earlier.vendorId ?? undefined, notes: earlier.notes ?? undefined },
    notes: row.notes ?? undefined,
    async keep(notes) {
      await query(channel, "update channel_outbox set notes = $2::text::json where id = $1", [
        id,
        JSON.stringify(notes),
      ]);
    },
  };
  return { row, delivery };
}

function foregoneOutcome({ status, muted, unmapped, kind }: OutboxRow): Sent | undefined {
  // This task has the lane, so whoever was sending is gone.
  if (status === "sending") return { type: "lost" };
  if (unmapped) return { type: "failed", failure: UNMAPPED };
  return muted && kind !== "notice" ? { type: "failed", failure: OPTED_OUT } : undefined;
}
