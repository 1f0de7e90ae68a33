import { everyRow, type PersonalData, type TenantAccess } from "@arreio/runtime";
import { KEY_LIFE_MS } from "./inbox/table.ts";
import { listDeliveries } from "./outbox/deliveries.ts";
import { query } from "./work.ts";

const CONTACTS = "select id from channel_contacts where user_id = $1";
/** By lane, since a row learns its contact only when its turn comes. */
const THEIR_INBOX = `channel_inbox where lane in (select lane from channel_inbox where contact_id in (${CONTACTS}))`;

const DELETIONS = {
  channelMessages: THEIR_INBOX,
  // An update of an approval names its decider.
  deliveries: `channel_outbox where contact_id in (${CONTACTS}) or session_id in (select id from sessions where user_id = $1)
    or (kind = 'settled' and topic in (select id::text from approvals where decided_by = $1))`,
  contacts: "channel_contacts where user_id = $1",
};

function exporting(select: string) {
  return async function* (tenant: TenantAccess, user: string) {
    yield* await query<object>({ tenant }, select, [user]);
  };
}

export const personalData: PersonalData = {
  exports: {
    contacts: exporting(`
      select channel, senders as ids, address, heard_at as "heardAt", opted_out as "optedOut"
      from channel_contacts where user_id = $1 order by id`),
    channelMessages: exporting(`select channel, body from ${THEIR_INBOX} and body is not null order by id`),
    deliveries: (tenant, user) => everyRow((page) => tenant.transaction((tx) => listDeliveries(tx, { user }, page))),
  },

  async erase(tx, user) {
    const erased: Record<string, number> = {};
    for (const [kind, rows] of Object.entries(DELETIONS))
      erased[kind] = (await tx.query(`delete from ${rows} returning 1`, [user])).length;
    return { erased };
  },

  /** What a session sent goes with the session. A contact stays with its user, and so does an opt-out. */
  async expire(tx, { sessions: cutoff }, limit) {
    if (!cutoff) return 0;
    const remove = async (table: string, condition: string, before: Date) => {
      const old = `select id from ${table} where ${condition} limit $2 for update skip locked`;
      return (await tx.query(`delete from ${table} where id in (${old}) returning 1`, [before.toISOString(), limit]))
        .length;
    };
    return Math.max(
      await remove("channel_inbox", "received_at < $1", new Date(Math.min(+cutoff, Date.now() - KEY_LIFE_MS))),
      await remove("channel_outbox", "created_at < $1 and session_id is null", cutoff),
    );
  },
};
