import { digest } from "@arreio/core";
import { systemClock, type TenantTransaction } from "@arreio/runtime";
import type { Contact } from "../contacts.ts";
import type { Settings } from "../settings.ts";
import type { Origin, Outgoing } from "../vendor.ts";
import { type Channel, leave } from "../work.ts";

/** Where something goes. What shares a lane leaves in order. */
export interface Destination {
  lane: string;
  address: unknown;
  contactId?: string | null;
  sessionId?: string | null;
}

/** `key` is the same whenever this is queued again. */
export interface Letter {
  key: string;
  outgoing: Outgoing;
  runId?: string;
}

export function laneOf(contactId: string, conversation: string): string {
  return digest(`${contactId}/${conversation}`);
}

export async function queue(tx: TenantTransaction, channel: Channel, to: Destination, letters: Letter[]) {
  const rows = letters.flatMap(({ key, outgoing, runId }) =>
    channel.vendor.render(outgoing, channel.settings).map((payload, part) => ({
      key: `${key}/${part}`,
      kind: outgoing.type,
      topic: "approval" in outgoing ? outgoing.approval.id : runId,
      runId,
      payload,
    })),
  );
  await Promise.all(rows.map((row) => addRow(tx, channel.name, { ...to, ...row })));
  if (rows.length > 0) leave(tx, channel.name, { outbox: to.lane });
}

export async function addRow(
  tx: TenantTransaction,
  channel: string,
  row: Destination & { key: string; kind: Outgoing["type"]; topic?: string; runId?: string | null; payload: unknown },
): Promise<void> {
  const { key, lane, kind, topic, sessionId, runId, contactId, address, payload } = row;
  const values = [systemClock.newId(), channel, key, lane, kind, topic, sessionId, runId, contactId].map(
    (value) => value ?? null,
  );
  await tx.query(
    `insert into channel_outbox (id, channel, key, lane, kind, topic, session_id, run_id, contact_id, address, payload)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10::text::json, $11::text::json) on conflict do nothing`,
    [...values, JSON.stringify(address), JSON.stringify(payload)],
  );
}

/** Answers a row of the inbox in the channel's own words. */
export function notify(
  tx: TenantTransaction,
  channel: Channel,
  contact: Contact,
  { id, body: { conversation, address } }: { id: string; body: Origin },
  notice: Exclude<keyof Settings["notices"], "waiting">,
): Promise<void> {
  const to = { lane: laneOf(contact.id, conversation), address, contactId: contact.id };
  const outgoing = { type: "notice", text: channel.settings.notices[notice] } as const;
  return queue(tx, channel, to, [{ key: `notice/${id}`, outgoing }]);
}

/** Sends what was held until the contact wrote. */
export async function release(tx: TenantTransaction, channel: string, contactId: string): Promise<void> {
  const released = await tx.query<{ lane: string }>(
    "update channel_outbox set status = 'pending', attempts = 0 where contact_id = $1 and status = 'held' returning lane",
    [contactId],
  );
  for (const lane of new Set(released.map(({ lane }) => lane))) leave(tx, channel, { outbox: lane });
}
