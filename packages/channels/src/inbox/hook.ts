import { digest } from "@arreio/core";
import { type Channels, notFound, Refusal, type TenantTransaction } from "@arreio/runtime";
import type { Arrival } from "../vendor.ts";
import { channelsOf, vendorOf } from "../vendors.ts";
import { leave } from "../work.ts";

/** One statement, however large the batch. It gives the first new row of each lane. */
const RECEIVE = `
  with added as (
    insert into channel_inbox (channel, key, lane, body, sent_at)
    select $1, key, nullif(lane, ''), body::json, at::timestamptz
    from unnest($2::text[], $3::text[], $4::text[], $5::text[]) with ordinality as given (key, lane, body, at, place)
    order by place on conflict do nothing returning id, lane)
  select lane, min(id)::text as id from added group by lane`;

/** Verifies, commits and acknowledges. All else is left to tasks. */
export const hook: Channels["hook"] = async (tenant, name, request, clock) => {
  const channels = channelsOf(tenant);
  const settings = channels.get(name);
  if (!settings) throw notFound("channel");
  const vendor = vendorOf(settings);
  const { arrivals, answer = {} } = vendor.receive(request, { settings, tenant, clock });

  const byChannel = new Map([[name, arrivals]]);
  for (const [otherName, other] of vendor.sharesHooks ? channels : []) {
    if (otherName === name || other.type !== settings.type) continue;
    try {
      byChannel.set(otherName, vendor.receive(request, { settings: other, tenant, clock }).arrivals);
    } catch (error) {
      // It belongs to another app, whose signature this is not.
      if (!(error instanceof Refusal)) throw error;
    }
  }

  const filled = [...byChannel].filter(([, { length }]) => length > 0);
  if (filled.length > 0) await tenant.transaction((tx) => Promise.all(filled.map((entry) => keep(tx, ...entry))));
  return answer;
};

async function keep(tx: TenantTransaction, channel: string, arrivals: Arrival[]): Promise<void> {
  const laneOf = (arrival: Arrival) =>
    arrival.type === "status" ? "" : digest(JSON.stringify([channel, arrival.conversation, arrival.sender.ids[0]]));
  const lanes = await tx.query<{ lane: string | null; id: string }>(RECEIVE, [
    channel,
    arrivals.map(({ key }) => digest(key)),
    arrivals.map(laneOf),
    arrivals.map((arrival) => JSON.stringify(arrival)),
    arrivals.map(({ at }) => new Date(at).toISOString()),
  ]);
  for (const { lane, id } of lanes) leave(tx, channel, lane === null ? { statuses: true } : { inbox: id });
}
