import type { Signal, Waiter } from "@arreio/runtime";
import type { Connection } from "../database/backend.ts";

/** How long a signal that came early is kept for its waiter. */
const SIGNAL_LIFETIME = "interval '30 days'";

/** A signal and a waiter that arrive together take turns here, so that the second always finds the first. */
export const LOCK_TOPIC = "select pg_advisory_xact_lock(hashtextextended(current_user || $1, 0))";

export const TAKE_SIGNAL = `
  delete from signals where id = (
    select min(id) from signals
    where topic = $1 and (user_id is null or user_id = $2) and created_at > now() - ${SIGNAL_LIFETIME})
  returning outcome`;
export const ADD_WAITER =
  "insert into waiters (call_id, topic, user_id, session_id, run_id) values ($1, $2, $3, $4, $5) on conflict do nothing";
const FIND_WAITER = `
  select session_id as "sessionId", run_id as "runId", call_id as "callId" from waiters
  where topic = $1 and user_id = coalesce($2, user_id) and call_id <> all($3) order by since limit 1`;

/** Holds the topic's lock until the transaction ends, so that no waiter can slip in before `keepSignal` commits. */
export async function findWaiter(
  connection: Connection,
  { topic, user }: Signal,
  except: string[],
): Promise<Waiter | undefined> {
  connection.query(LOCK_TOPIC, [topic]);
  return (await connection.query(FIND_WAITER, [topic, user ?? null, except]))[0] as Waiter | undefined;
}

export function keepSignal(connection: Connection, { topic, user, outcome }: Signal): void {
  connection.query("insert into signals (topic, user_id, outcome) values ($1, $2, $3)", [
    topic,
    user ?? null,
    JSON.stringify(outcome),
  ]);
  connection.query(
    `delete from signals where id in (select id from signals where created_at < now() - ${SIGNAL_LIFETIME} for update skip locked)`,
  );
}
