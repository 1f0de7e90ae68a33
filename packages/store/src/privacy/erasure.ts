import type { ErasureReceipt } from "@arreio/contract";
import type { PersonalData, TenantRef, TenantTransaction } from "@arreio/runtime";
import { v4, v7 } from "uuid";
import type { Changes } from "../tenancy/changes.ts";
import { eraseMentions } from "./mentions.ts";

/** Only tokens that carry `epoch`, or that an identity provider issued after `at`, are valid. */
export type Revocation = { epoch: string; at: number };

const REVOCATION = `
  select epoch, (extract(epoch from at) * 1000)::float8 as at from revocations where subject = any($1) order by 2 desc limit 1`;
const REVOKE = `
  insert into revocations (subject, epoch) select unnest($1::text[]), $2
  on conflict (subject) do update set epoch = $2, at = now()`;

/** In order. What hangs on a session or a user goes with it, by its foreign key. */
const DELETIONS = {
  events: "events where session_id in (select id from sessions where user_id = $1)",
  sessions: "sessions where user_id = $1",
  signals: "signals where user_id = $1",
  proposals: "proposals where user_id = $1",
  idempotencyKeys: "receipts where user_id = $1",
  identities: "identities where user_id = $1",
  spending: "spending where account = 'user:' || $1",
  users: "users where id = $1",
};

export class Erasure {
  readonly #changes: Changes;

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  async revocation(tenant: TenantRef, subjects: string[]): Promise<Revocation | undefined> {
    const [row] = await this.#changes.make(tenant, (tx) => tx.query<Revocation>(REVOCATION, [subjects]));
    return row;
  }

  /** Ends every token of the user behind `subjects`. `also` commits with that. */
  revokeTokens(tenant: TenantRef, subjects: string[], also: (tx: TenantTransaction) => void): Promise<void> {
    const revoke = async (tx: TenantTransaction) => {
      await tx.query(REVOKE, [subjects, v4()]);
      tx.outdate();
      also(tx);
    };
    return this.#changes.make(tenant, revoke, { exclusive: true });
  }

  /** One transaction, so that a user is erased whole or not at all. Nothing, if there is no such user. */
  erase(
    tenant: TenantRef,
    { user, subjects, actor }: { user: string; subjects: string[]; actor: string },
    holders: PersonalData[],
  ): Promise<ErasureReceipt | undefined> {
    return this.#changes.make(
      tenant,
      async (tx, raw) => {
        // Sessions first, as every other writer locks them. The user's row then keeps new ones out.
        const lockSessions = () => tx.query("select from sessions where user_id = $1 order by id for update", [user]);
        await lockSessions();
        if ((await tx.query("select from users where id = $1 for update", [user])).length === 0) return undefined;
        await lockSessions();

        const receipt: ErasureReceipt = { id: v7(), erasedAt: new Date().toISOString(), erased: {}, kept: {} };
        for (const holder of holders) {
          const { erased, kept } = await holder.erase(tx, user);
          Object.assign(receipt.erased, erased);
          Object.assign(receipt.kept, kept);
        }
        for (const [kind, rows] of Object.entries(DELETIONS)) {
          const count = `with gone as (delete from ${rows} returning 1) select count(*)::integer from gone`;
          receipt.erased[kind] = (await tx.query<{ count: number }>(count, [user]))[0]?.count ?? 0;
        }

        // Ahead of the mentions, since admins may erase themselves.
        tx.audit(actor, "user.erase", receipt.id, { erased: receipt.erased, kept: receipt.kept });
        await eraseMentions(raw, user, `erased:${receipt.id}`);
        await tx.query(REVOKE, [subjects, v4()]);
        tx.outdate();
        return receipt;
      },
      { exclusive: true },
    );
  }
}
