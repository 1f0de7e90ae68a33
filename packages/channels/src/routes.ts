import { delivery, deliveryQuery, page } from "@arreio/contract";
import { notFound, pageRequest, publicPage, Refusal, route, UUID } from "@arreio/runtime";
import { z } from "zod";
import { listDeliveries } from "./outbox/deliveries.ts";
import { leave } from "./work.ts";

const about = { access: "admin", tag: "channels" } as const;

const RETRY = `
  update channel_outbox set status = 'pending', attempts = 0, due_at = now()
  where id = $1 and status = 'failed' returning channel, lane`;

export const routes = [
  route({
    ...about,
    method: "GET",
    path: "/deliveries",
    summary: "List the messages sent through channels, newest first",
    query: deliveryQuery,
    response: page(delivery),
    async handle({ tenant, query }) {
      const found = await tenant.transaction((tx) => listDeliveries(tx, query, pageRequest(query, UUID)));
      return publicPage(found);
    },
  }),

  route({
    ...about,
    method: "POST",
    path: "/deliveries/:id/retry",
    summary: "Send a failed delivery again",
    params: z.object({ id: z.guid() }),
    response: delivery,
    async handle({ tenant, caller, params: { id }, once }) {
      const read = async () => {
        const [found] = (await tenant.transaction((tx) => listDeliveries(tx, { id }, { limit: 1 }))).rows;
        if (!found) throw notFound("delivery");
        return found;
      };
      await read();
      await once(id, (receipt) =>
        tenant.transaction(
          async (tx) => {
            const [row] = await tx.query<{ channel: string; lane: string }>(RETRY, [id]);
            if (!row) throw new Refusal(409, "not_failed", "Only a delivery that has failed can be sent again.");
            leave(tx, row.channel, { outbox: row.lane });
            tx.audit(caller.actor, "delivery.retry", id);
          },
          { receipt },
        ),
      );
      return read();
    },
  }),
];
