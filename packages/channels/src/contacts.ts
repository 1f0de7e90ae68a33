import { systemClock, type TenantTransaction } from "@arreio/runtime";
import type { Origin } from "./vendor.ts";
import { ms } from "./work.ts";

export interface Contact {
  id: string;
  user: string;
  senders: string[];
  mapped: boolean;
  address: unknown;
  heardAt: number | null;
  shut: boolean;
  optedOut: boolean;
  muted: boolean;
}

export const CONTACT = `channel_contacts.id, channel_contacts.user_id as "user", senders, channel_contacts.mapped,
  channel_contacts.address, ${ms("heard_at")} as "heardAt", shut, opted_out as "optedOut", muted`;

/** Held to the transaction's end, so that one sender never becomes two contacts. */
export async function lockContacts(tx: TenantTransaction, channel: string): Promise<void> {
  await tx.query("select pg_advisory_xact_lock(hashtext(current_schema()), hashtext($1))", [`contacts/${channel}`]);
}

export async function findContact(tx: TenantTransaction, channel: string, ids: string[]): Promise<Contact | undefined> {
  const [contact] = await tx.query<Contact>(
    `select ${CONTACT} from channel_contacts where channel = $1 and senders && $2::text[]
     order by ($2::text[])[1] = any(senders) desc, id limit 1`,
    [channel, ids],
  );
  return contact;
}

/** The user whom `identities` has under the first of these ids that it knows. */
export async function mappedUser(tx: TenantTransaction, channel: string, ids: string[]): Promise<string | undefined> {
  const [found] = await tx.query<{ user: string }>(
    `select user_id as "user" from identities where channel = $1 and sender = any($2::text[])
     order by array_position($2::text[], sender::text collate "default") limit 1`,
    [channel, ids],
  );
  return found?.user;
}

/** Who a sender is now. Someone unknown becomes a new user. */
export async function recognize(
  tx: TenantTransaction,
  { name, type }: { name: string; type: string },
  { sender, address }: Origin,
): Promise<Contact> {
  await lockContacts(tx, name);
  const known = await findContact(tx, name, sender.ids);
  const senders = [...new Set([...sender.ids, ...(known?.senders ?? [])])];
  const mapped = await mappedUser(tx, name, senders);
  let user = mapped ?? (known?.mapped ? undefined : known?.user);
  if (user === undefined) {
    // Nothing of the sender's is in it, so nobody can choose it, and logs can show it.
    user = `${name}:${systemClock.newId()}`;
    const attributes = JSON.stringify(sender.profile ? { [type]: sender.profile } : {});
    await tx.query("insert into users (id, attributes) values ($1, $2::text::json)", [user, attributes]);
  }
  return saveContact(tx, name, { id: known?.id, senders, user, mapped: mapped !== undefined, address });
}

export async function saveContact(
  tx: TenantTransaction,
  channel: string,
  {
    id = systemClock.newId(),
    senders,
    user,
    mapped,
    address,
  }: Pick<Contact, "senders" | "user" | "mapped" | "address"> & { id?: string },
): Promise<Contact> {
  const [contact] = await tx.query<Contact>(
    `insert into channel_contacts (id, channel, senders, user_id, mapped, address)
     values ($1, $2, $3, $4, $5, $6::text::json)
     on conflict (id) do update set senders = $3, user_id = $4, mapped = $5, address = excluded.address
     returning ${CONTACT}`,
    [id, channel, senders, user, mapped, JSON.stringify(address)],
  );
  return contact as Contact;
}

/** The old ids are dropped, since a number that was given up goes to someone else. */
export async function moveContact(tx: TenantTransaction, channel: string, was: string[], to: Origin): Promise<void> {
  await lockContacts(tx, channel);
  const known = await findContact(tx, channel, was);
  if (!known) return;
  await saveContact(tx, channel, { ...known, senders: to.sender.ids, address: to.address });
  await tx.query("update channel_sessions set address = $3::text::json where contact_id = $1 and conversation = $2", [
    known.id,
    to.conversation,
    JSON.stringify(to.address),
  ]);
}

/** Says whether it counted: a choice that arrives after a later one does not. */
export async function recordConsent(
  tx: TenantTransaction,
  contactId: string,
  { given, quiet = false, at }: { given: boolean; quiet?: boolean; at: number },
): Promise<boolean> {
  const changed = await tx.query(
    `update channel_contacts set opted_out = not $2, muted = not $2 and (muted or not $3), consent_at = $4
     where id = $1 and (consent_at is null or consent_at <= $4) returning 1`,
    [contactId, given, quiet, new Date(at).toISOString()],
  );
  return changed.length > 0;
}

export async function recordHeard(tx: TenantTransaction, contactId: string, at: number): Promise<void> {
  await tx.query(
    `update channel_contacts set heard_at = greatest(heard_at, least($2, now())), shut = false,
       muted = muted and consent_at > $2 where id = $1`,
    [contactId, new Date(at).toISOString()],
  );
}

/** When they last wrote, unless the vendor no longer counts that. */
export function windowStart({ heardAt, shut }: { heardAt: number | null; shut: boolean | null }): number | undefined {
  return heardAt === null || shut ? undefined : heardAt;
}
