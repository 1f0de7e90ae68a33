import {
  type Bearer,
  type SealedCredential,
  type TenantRef,
  type TenantTransaction,
  topicOfCredential,
  type Waiter,
} from "@arreio/runtime";
import type { Connection } from "../database/backend.ts";
import type { Jobs } from "../jobs/jobs.ts";
import type { Changes } from "../tenancy/changes.ts";
import { LOCK_TOPIC } from "./waiters.ts";

const KEEP = `
  insert into credentials (id, user_id, name, session_id, run_id, sealed, expires_at) values ($1, $2, $3, $4, $5, $6, $7)
  on conflict (user_id, name, run_id) do update set id = $1, sealed = $6, expires_at = $7`;
const GOOD = `
  select distinct on (name) id, name, sealed from credentials
  where user_id = $1 and (run_id = $2 or run_id is null) and name = any($3) and (expires_at is null or expires_at > $4)
  order by name, run_id nulls last`;
const OWN = `
  select name, (extract(epoch from expires_at) * 1000)::float8 as "expiresAt" from credentials
  where user_id = $1 and run_id is null`;
const WAITING = `select session_id as "sessionId", run_id as "runId" from waiters where topic = $1`;

export function keepCredential(
  connection: Connection,
  { user, holder, sessionId }: { user: string; holder?: string; sessionId?: string },
  { id, name, sealed, expiresAt }: SealedCredential,
): void {
  const expiry = expiresAt === undefined ? null : new Date(expiresAt).toISOString();
  connection.query(KEEP, [id, user, name, sessionId ?? null, holder ?? null, sealed, expiry]);
}

export function readCredentials(connection: Connection, { user, holder }: Bearer, names: string[], now: number) {
  return connection.query(GOOD, [user, holder, names, new Date(now).toISOString()]) as Promise<SealedCredential[]>;
}

/** Users' own tokens, outside any session's write. */
export class StoredCredentials {
  readonly #changes: Changes;
  readonly #jobs: Jobs;

  constructor(changes: Changes, jobs: Jobs) {
    this.#changes = changes;
    this.#jobs = jobs;
  }

  read(tenant: TenantRef, bearer: Bearer, names: string[], now: number): Promise<SealedCredential[]> {
    return this.#changes.make(tenant, (_, { connection }) => readCredentials(connection, bearer, names, now));
  }

  async drop(tenant: TenantRef, ids: string[]): Promise<void> {
    await this.#changes.make(tenant, (tx) => tx.query("delete from credentials where id = any($1)", [ids]));
  }

  /** For all of the user's runs. Those that wait for it are woken. `also` commits with it. */
  put(
    tenant: TenantRef,
    user: string,
    credential: SealedCredential,
    also: (tx: TenantTransaction) => void,
  ): Promise<void> {
    const topic = topicOfCredential(user, credential.name);
    return this.#changes.make(tenant, async (change, tx) => {
      await change.query("insert into users (id) values ($1) on conflict do nothing", [user]);
      change.query(LOCK_TOPIC, [topic]);
      keepCredential(tx.connection, { user }, credential);
      also(change);
      const waiters = await change.query<Waiter>(WAITING, [topic]);
      tx.leave();
      await this.#jobs.wake(
        tx,
        waiters.map(({ sessionId, runId }) => ({ session: { tenant, id: sessionId }, run: runId })),
      );
    });
  }

  list(tenant: TenantRef, user: string): Promise<{ name: string; expiresAt: number | null }[]> {
    return this.#changes.make(tenant, (tx) => tx.query(OWN, [user]));
  }

  /** Also those of that name that the user's runs hold. Says whether there were any. */
  async remove(tenant: TenantRef, user: string, name: string): Promise<boolean> {
    const text = "delete from credentials where user_id = $1 and name = $2 returning id";
    return (await this.#changes.make(tenant, (tx) => tx.query(text, [user, name]))).length > 0;
  }
}
