import { type Channel, leave, type Work } from "./work.ts";

const UNFINISHED = `
  select json_build_object('inbox', min(id)::text) as work from channel_inbox
    where channel = $1 and lane is not null and body is not null group by lane
  union all select json_build_object('statuses', true) from channel_inbox
    where channel = $1 and lane is null group by lane
  union all select json_build_object('outbox', lane) from channel_outbox
    where channel = $1 and status in ('pending', 'sending') group by lane
  union all select json_build_object('sessionId', id, 'seq', seq) from channel_sessions tie join sessions on id = session_id
    where tie.channel = $1 and relayed_seq < seq`;

/** Leaves a task for each thing that was unfinished when the channel left the config. */
export function resume({ tenant, name }: Channel): Promise<void> {
  return tenant.transaction(async (tx) => {
    for (const { work } of await tx.query<{ work: Work }>(UNFINISHED, [name])) leave(tx, name, work);
  });
}
