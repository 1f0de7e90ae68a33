import { type TenantTransaction, UUID } from "@arreio/runtime";
import type { Status } from "../vendor.ts";
import { type Channel, leave } from "../work.ts";
import { settle } from "./outcome.ts";
import { OUTBOX_ROWS, type OutboxRow } from "./table.ts";

const STATUSES_PER_TASK = 50;
/** A message only moves to the right, in whatever order its statuses come. */
const PROGRESS = ["held", "pending", "sending", "failed", "sent", "delivered", "read"];

/** Applies what the vendor has said of messages that were sent. Doing so twice changes nothing. */
export async function applyStatuses(channel: Channel): Promise<void> {
  for (let count = 0; count < STATUSES_PER_TASK; count++) {
    const applied = await channel.tenant.transaction(async (tx) => {
      const [taken] = await tx.query<{ body: Status }>(
        `delete from channel_inbox where id = (
           select id from channel_inbox where lane is null and channel = $1 order by id limit 1 for update skip locked)
         returning body`,
        [channel.name],
      );
      if (taken) await apply(tx, channel, taken.body);
      return taken !== undefined;
    });
    if (!applied) return;
  }
  await channel.enqueue({ data: { statuses: true } });
}

async function apply(tx: TenantTransaction, channel: Channel, status: Status): Promise<void> {
  const { vendorId, deliveryId = "", ids = [] } = status;
  const [row] = await tx.query<OutboxRow>(
    `${OUTBOX_ROWS} where outbox.channel = $1 and (outbox.id = $2 or vendor_id = $3) and not $3 = any(failed_ids)
     limit 1 for update of outbox`,
    [channel.name, UUID.test(deliveryId) ? deliveryId : null, vendorId],
  );
  // Another system may send from the same number.
  if (!row) return;
  // Only for someone who has yet to write: a late status would bring back a number that they have given up.
  await tx.query(
    `update channel_contacts set senders = array(select distinct unnest(senders || $2::text[]))
     where id = $1 and heard_at is null and not senders @> $2::text[]`,
    [row.contactId, ids],
  );

  const rank = PROGRESS.indexOf(row.status);
  if (status.status === "failed") {
    if (rank > PROGRESS.indexOf("sent")) return;
    tx.query("update channel_outbox set failed_ids = failed_ids || $2::text where id = $1", [row.id, vendorId]);
    await settle(tx, channel, row, { type: "failed", failure: status.failure });
  } else {
    if (rank >= PROGRESS.indexOf(status.status)) return;
    await tx.query(
      `update channel_outbox set status = $2, vendor_id = $3, failure = null, sent_at = coalesce(sent_at, now()),
         due_at = now() + $4::float8 * interval '1 ms' where id = $1`,
      [row.id, status.status, vendorId, status.status === "sent" ? (status.holdMs ?? 0) : 0],
    );
  }
  const waiting = "select from channel_outbox where lane = $1 and status = 'pending' limit 1";
  if ((await tx.query(waiting, [row.lane])).length > 0) leave(tx, channel.name, { outbox: row.lane });
}
