import { MAX_TOKEN_TTL } from "@arreio/contract";
import { durationMs } from "@arreio/core";
import type { Cutoffs, PersonalData, TenantRef, TenantTransaction } from "@arreio/runtime";
import { EVALS_ACCOUNT } from "../journal/spending.ts";
import type { Changes } from "../tenancy/changes.ts";

/** For each kind of thing, in one transaction. */
const BATCH = 200;
/** A client may repeat a request for this long, however short the retention. */
const MIN_RECEIPT_AGE_MS = durationMs("24h");

/** Budgets go by the calendar month. */
const OLD_SPENDING = `account <> '${EVALS_ACCOUNT}' and day < least($1::timestamptz, now() - interval '32 days')::date`;

/** A session is as old as its last event. One that is being written to is passed over. */
const IDLE_SESSIONS = `
  select id from sessions s
  where created_at < $1
    and not exists (select from events where session_id = s.id and seq = s.seq and at >= $1)
    and not exists (select from runs where session_id = s.id and status <> 'ended')
    and not exists (select from approvals where session_id = s.id and status = 'pending')
  limit $2 for update skip locked`;

/** Deletes one batch of what is past its retention, and says whether there may be more. */
export function expire(
  changes: Changes,
  tenant: TenantRef,
  cutoffs: Cutoffs,
  holders: PersonalData[],
): Promise<boolean> {
  const { sessions, audit, effects } = cutoffs;
  const ago = (ms: number) => new Date(Date.now() - ms);
  const receipts = sessions && new Date(Math.min(+sessions, +ago(MIN_RECEIPT_AGE_MS)));

  return changes.make(tenant, async (tx) => {
    const remove = async (table: string, condition: string, cutoff: Date | undefined) => {
      const rows = `delete from ${table} where ctid = any(array(select ctid from ${table} where ${condition} limit $2)) returning 1`;
      return cutoff ? (await tx.query(rows, [cutoff.toISOString(), BATCH])).length : 0;
    };
    const counts = [
      sessions ? await expireSessions(tx, sessions) : 0,
      await remove("signals", "created_at < $1", sessions),
      await remove("receipts", "created_at < $1", receipts),
      await remove("spending", OLD_SPENDING, sessions),
      await remove("credentials", "expires_at < $1", ago(0)),
      await remove("proposals", "decided_at < $1", sessions),
      await remove("audit", "at < $1", audit),
      await remove("effects", "at < $1", effects),
      await remove("revocations", "at < $1", ago(durationMs(MAX_TOKEN_TTL))),
    ];
    for (const holder of holders) counts.push((await holder.expire?.(tx, cutoffs, BATCH)) ?? 0);
    return counts.some((count) => count >= BATCH);
  });
}

async function expireSessions(tx: TenantTransaction, cutoff: Date): Promise<number> {
  const ids = (await tx.query<{ id: string }>(IDLE_SESSIONS, [cutoff.toISOString(), BATCH])).map(({ id }) => id);
  await tx.query("delete from events where session_id = any($1)", [ids]);
  await tx.query("delete from sessions where id = any($1)", [ids]);
  return ids.length;
}
