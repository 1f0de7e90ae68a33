import type { Spending } from "@arreio/core";
import type { Connection } from "../database/backend.ts";
import { frequent } from "../database/frequent.ts";

const TENANT_ACCOUNTS = [..."0123456789abcdef"].map((shard) => `tenant:${shard}`);

/** It is the only record of what evals cost, so no retention takes it. */
export const EVALS_ACCOUNT = "evals";

const LOCK = frequent("select pg_advisory_xact_lock(hashtextextended(current_user || ':spending:' || $1, 0))");
/** Later days count, or a change of time zone would hide what was spent on them. */
const TOTALS = frequent(`
  select split_part(account, ':', 1) as kind, coalesce(sum(usd) filter (where day >= $2), 0) as day, sum(usd) as month
  from spending where account = any($1) and day >= date_trunc('month', $2::date)::date group by 1`);
const CHARGE = frequent(`
  insert into spending select unnest($1::text[]), $2, $3
  on conflict (account, day) do update set usd = spending.usd + excluded.usd`);

/** Holds a lock until the transaction ends, so that the next to ask sees what this one goes on to reserve. */
export async function readSpending(
  connection: Connection,
  user: string,
  day: string,
  tenantWide: boolean,
): Promise<Spending> {
  const account = `user:${user}`;
  connection.query(LOCK, [tenantWide ? "tenant" : account]);
  const accounts = tenantWide ? [account, EVALS_ACCOUNT, ...TENANT_ACCOUNTS] : [account];
  const rows = (await connection.query(TOTALS, [accounts, day])) as (Spending["user"] & { kind: keyof Spending })[];
  const total = (wanted: keyof Spending) => rows.find(({ kind }) => kind === wanted) ?? { day: 0, month: 0 };
  return { tenant: total("tenant"), user: total("user"), evals: total("evals") };
}

export function charge(connection: Connection, sessionId: string, user: string, day: string, usd: number): void {
  connection.query(CHARGE, [[`user:${user}`, `tenant:${sessionId.at(-1)?.toLowerCase()}`], day, usd]);
}

export async function chargeEvals(connection: Connection, day: string, usd: number): Promise<void> {
  await connection.query(CHARGE, [[EVALS_ACCOUNT], day, usd]);
}

export async function sumEvals(connection: Connection, since: string, until: string): Promise<number> {
  const text =
    "select coalesce(sum(usd), 0) from spending where account = $1 and day >= $2::text::date and day < $3::text::date";
  return (await connection.query(text, [EVALS_ACCOUNT, since, until], "array")).flat()[0] as number;
}
