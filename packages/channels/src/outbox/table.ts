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
}

export const OUTBOX_ROWS = `
  select outbox.id, lane, kind, status, session_id as "sessionId", run_id as "runId", contact_id as "contactId",
    outbox.address, payload, notes, attempts, in_doubt as "inDoubt", ${ms("due_at - now()")} as "dueInMs",
    ${ms("outbox.created_at")} as "createdAt", ${ms("heard_at")} as "heardAt", shut,
    opted_out as "optedOut", muted
  from channel_outbox outbox left join channel_contacts contact on contact.id = contact_id`;
