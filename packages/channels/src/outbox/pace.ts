import type { TenantTransaction } from "@arreio/runtime";
import { type Channel, ms } from "../work.ts";

/** How long a lane's next message must wait: for the one before it to arrive, and for the vendor's rates. */
export async function waitFor(tx: TenantTransaction, { name, vendor }: Channel, lane: string): Promise<number> {
  const arrival = tx.query<{ waitMs: number }>(
    `select case when status = 'sent' then ${ms("due_at - now()")} else 0 end as "waitMs"
     from channel_outbox where lane = $1 and sent_at is not null order by sent_at desc limit 1`,
    [lane],
  );
  // The oldest of a full window's messages must leave it.
  const rates = vendor.paces.map(({ per, messages, ms: windowMs }) =>
    tx.query<{ waitMs: number }>(
      `select ${ms("sent_at - now()")} + $3::integer as "waitMs" from channel_outbox
       where ${per === "channel" ? "channel" : "lane"} = $1 and sent_at > now() - $3::integer * interval '1 ms'
       order by sent_at desc offset $2 limit 1`,
      [per === "channel" ? name : lane, messages - 1, windowMs],
    ),
  );
  return Math.max(0, ...(await Promise.all([arrival, ...rates])).flat().map(({ waitMs }) => waitMs));
}
