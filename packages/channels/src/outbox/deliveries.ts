import type { Delivery } from "@arreio/contract";
import { type Page, type PageRequest, pageOf, type TenantTransaction } from "@arreio/runtime";
import { ms } from "../work.ts";

export type DeliveryFilter = Partial<Record<"id" | "status" | "channel" | "sessionId" | "user", string>>;

const LIST = `
  select outbox.id, outbox.channel, outbox.status, session_id as "sessionId", run_id as "runId",
    case when contact_id is not null then coalesce(sessions.user_id, contact.user_id) end as "user",
    outbox.address, payload, attempts, in_doubt as "inDoubt", vendor_id as "vendorId", failure,
    ${ms("outbox.created_at")} as "createdAt"
  from channel_outbox outbox
    left join channel_contacts contact on contact.id = contact_id left join sessions on sessions.id = session_id
  where kind not in ('working', 'resting') and outbox.status <> 'skipped'
    and ($1::uuid is null or outbox.id = $1) and ($2::text is null or outbox.status = $2)
    and ($3::text is null or outbox.channel = $3) and ($4::uuid is null or session_id = $4)
    and ($5::text is null or (contact_id is not null and coalesce(sessions.user_id, contact.user_id) = $5))
    and ($6::uuid is null or outbox.id < $6)
  order by outbox.id desc limit $7`;

/** The outbox's messages, newest first, with no typing signs. */
export async function listDeliveries(
  tx: TenantTransaction,
  { id, status, channel, sessionId, user }: DeliveryFilter,
  page: PageRequest,
): Promise<Page<Delivery>> {
  const values = [id, status, channel, sessionId, user, page.after, page.limit + 1].map((value) => value ?? null);
  const rows = await tx.query<Omit<Delivery, "createdAt"> & { createdAt: number }>(LIST, values);
  const deliveries = rows.map((row) => ({ ...row, createdAt: new Date(row.createdAt).toISOString() }));
  return pageOf(deliveries, page, ({ id }) => id);
}
