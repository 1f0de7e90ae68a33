import type { TenantTransaction } from "@arreio/runtime";
import type { Contact } from "./contacts.ts";
import type { Origin } from "./vendor.ts";

/** Makes this the session that the contact's messages in the conversation go to, and that answers them there. */
export async function tie(
  tx: TenantTransaction,
  sessionId: string,
  to: Pick<Origin, "conversation" | "address"> & { channel: string; contactId: string },
): Promise<void> {
  await tx.query(
    `insert into channel_sessions as tie (session_id, channel, contact_id, conversation, address, mapped)
     select sessions.id, $2, $3, $4, $5::text::json, mapped from sessions, channel_contacts contact
     where sessions.id = $1 and contact.id = $3
     on conflict (session_id) do update
       set contact_id = $3, address = excluded.address, mapped = excluded.mapped, tied_at = now()`,
    [sessionId, to.channel, to.contactId, to.conversation, JSON.stringify(to.address)],
  );
}

/** The contact's latest session in a conversation that is not closed, and is of the user who they now are. */
export async function tiedSession(tx: TenantTransaction, { id, user }: Contact, conversation: string) {
  const [session] = await tx.query<{ id: string; agent: string }>(
    `select id, agent from channel_sessions join sessions on id = session_id
     where contact_id = $1 and conversation = $2 and user_id = $3 and status <> 'closed' order by tied_at desc limit 1`,
    [id, conversation, user],
  );
  return session;
}

export async function hasSessions(tx: TenantTransaction, channel: string, conversation: string): Promise<boolean> {
  const any = "select from channel_sessions where channel = $1 and conversation = $2 limit 1";
  return (await tx.query(any, [channel, conversation])).length > 0;
}
