import type { Json } from "@arreio/core";
import type { Outgoing } from "../vendor.ts";
import { ms } from "../work.ts";

export interface OutboxRow {
  id: string;
  lane: string;
  kind: Outgoing["type"];
  status: string;
  sessionId: string | null;
  runId: string | null;
  contactId: string | null;
  address: unknown;
  payload: unknown;
  notes: Json;
  attempts: number;
  inDoubt: boolean;
  dueInMs: number;
  createdAt: number;
  heardAt: number | null;
  shut: boolean | null;
  optedOut: boolean | null;
  muted: boolean | null;
  /** `identities` no longer gives the recipient to the user whose session this is from. */
  unmapped: boolean;
}

export const OUTBOX_ROWS = `
  select outbox.id, lane, kind, status, session_id as "sessionId", run_id as "runId", contact_id as "contactId",
    outbox.address, payload, notes, attempts, in_doubt as "inDoubt", ${ms("due_at - now()")} as "dueInMs",
    ${ms("outbox.created_at")} as "createdAt", ${ms("heard_at")} as "heardAt", shut,
    opted_out as "optedOut", muted,
    contact.id is not null and exists (
      select from channel_sessions tie join sessions on sessions.id = tie.session_id
      where tie.session_id = outbox.session_id and tie.mapped and not exists (
        select from identities where identities.channel = outbox.channel and identities.user_id = sessions.user_id
          and sender::text collate "default" = any(contact.senders))) as unmapped
  from channel_outbox outbox left join channel_contacts contact on contact.id = contact_id`;
