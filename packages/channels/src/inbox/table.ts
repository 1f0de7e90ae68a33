import { durationMs } from "@arreio/core";
import type { TenantTransaction } from "@arreio/runtime";
import type { Act, Arrival, Origin } from "../vendor.ts";
import { ms } from "../work.ts";

/** Longer than any vendor goes on repeating a request. */
export const KEY_LIFE_MS = durationMs("8d");

export interface InboxRow<Type extends Act["type"] = Act["type"]> {
  id: string;
  turn: string | null;
  /** Since it was received. */
  ageMs: number;
  body: Arrival & Origin & Extract<Act, { type: Type }> & Fetched;
}

/** How far a message's media have come. Each leaves `media` for `files`, or for a note in the text. */
interface Fetched {
  files?: string[];
  failures?: number;
}

/** A turn that was begun comes first, and then the order in which they were sent. */
export function unhandled(tx: TenantTransaction, lane: string, limit: number): Promise<InboxRow[]> {
  return tx.query<InboxRow>(
    `select id::text, turn::text, ${ms("now() - received_at")} as "ageMs", body from channel_inbox inbox
     where lane = $1 and body is not null order by inbox.turn nulls last, sent_at, inbox.id limit $2`,
    [lane, limit],
  );
}

export async function rewrite(tx: TenantTransaction, { id, body }: InboxRow): Promise<void> {
  await tx.query("update channel_inbox set body = $2::text::json where id = $1", [id, JSON.stringify(body)]);
}

export async function markHandled(tx: TenantTransaction, rows: { id: string }[]): Promise<void> {
  await tx.query("update channel_inbox set body = null where id = any($1::bigint[])", [rows.map(({ id }) => id)]);
}

export const isOverheard = ({ body }: { body: Act }) => body.type === "message" && body.overheard === true;

/** Frees the row's key, for a copy that is meant for the agent. Nobody owns such rows, so each clears older ones. */
export async function ignore(tx: TenantTransaction, { id }: InboxRow): Promise<void> {
  tx.query("update channel_inbox set key = id::text where id = $1", [id]);
  await tx.query(
    `delete from channel_inbox where id in (
       select id from channel_inbox where contact_id is null and body is null
         and received_at < now() - $1 * interval '1 ms' for update skip locked)`,
    [KEY_LIFE_MS],
  );
}

/** Ties a lane's rows to their sender, so that they are erased together, and drops the keys that have served. */
export async function attribute(tx: TenantTransaction, lane: string, contactId: string): Promise<void> {
  tx.query("update channel_inbox set contact_id = $2 where lane = $1 and contact_id is null", [lane, contactId]);
  await tx.query(
    "delete from channel_inbox where contact_id = $1 and body is null and received_at < now() - $2 * interval '1 ms'",
    [contactId, KEY_LIFE_MS],
  );
}
