import { canonicalJson, type Flag, type JsonObject } from "@arreio/core";
import type { Receipt, TenantRef, TenantTransaction } from "@arreio/runtime";
import { and, desc, eq, isNull, sql } from "drizzle-orm";
import type { Transaction } from "../database/database.ts";
import { configs, flags, keys, secrets, tenants, users } from "../database/tables.ts";
import type { SectionTask } from "../jobs/jobs.ts";
import { replaceSubscriptions, type Subscription, unsubscribe } from "../jobs/subscriptions.ts";
import type { Changes } from "./changes.ts";
import type { ConfigRow } from "./records.ts";
import { readUsers, replaceIdentities, type UserChange, type UserRow } from "./users.ts";

/** `If-Match` named a version that is not the present one. */
export class VersionMismatch extends Error {}

/** What commits with a config. Its subscriptions take the place of all earlier ones. */
export interface ConfigEffects {
  tasks: SectionTask[];
  subscriptions: Subscription[];
}

export type Revision = Pick<ConfigRow, "document" | "extension"> & ConfigEffects;

const NEWER_CLAIM = "select from users where id = $1 and roles_claimed_at > $2";
const CLAIM_ROLES = `
  insert into users (id, roles, roles_claimed_at) values ($1, $2, $3)
  on conflict (id) do update set roles = excluded.roles, roles_claimed_at = excluded.roles_claimed_at
  where coalesce(users.roles_claimed_at, 0) <= $3 and users.roles::text is distinct from excluded.roles::text
  returning id`;

type Audited = (action: string, target: string, detail?: JsonObject) => void;

/** One actor's changes to one tenant. Each commits together with its audit entry, and outdates every cache. */
export class Admin {
  readonly #changes: Changes;
  readonly #tenant: TenantRef;
  readonly #actor: string;

  constructor(changes: Changes, tenant: TenantRef, actor: string) {
    this.#changes = changes;
    this.#tenant = tenant;
    this.#actor = actor;
  }

  /** Records something that changed no rule. */
  note(action: string, target: string, detail?: JsonObject, receipt?: Receipt): Promise<void> {
    return this.#changes.make(this.#tenant, async (tx) => tx.audit(this.#actor, action, target, detail), { receipt });
  }

  createKey(key: Pick<typeof keys.$inferInsert, "id" | "kind" | "hash">, receipt?: Receipt): Promise<void> {
    return this.#change(async (tx, audited) => {
      await tx.orm.insert(keys).values(key);
      audited("key.create", key.id, { kind: key.kind });
    }, receipt);
  }

  /** Says whether there is such a key. */
  revokeKey(id: string): Promise<boolean> {
    return this.#change(async ({ orm }, audited) => {
      const live = and(eq(keys.id, id), isNull(keys.revokedAt));
      const revoked = await orm.update(keys).set({ revokedAt: sql`now()` }).where(live).returning();
      if (revoked.length > 0) audited("key.revoke", id);
      return (await orm.select().from(keys).where(eq(keys.id, id))).length > 0;
    });
  }

  /** Takes the place of every admin key. */
  reissueKey(key: { id: string; hash: string }, receipt?: Receipt): Promise<void> {
    return this.#change(async ({ orm }, audited) => {
      const live = and(eq(keys.kind, "admin"), isNull(keys.revokedAt));
      const revoked = await orm.update(keys).set({ revokedAt: sql`now()` }).where(live).returning();
      for (const { id } of revoked) audited("key.revoke", id);
      await orm.insert(keys).values({ ...key, kind: "admin" });
      audited("key.create", key.id, { kind: "admin" });
    }, receipt);
  }

  /**
   * `revise` is shown the present config under the tenant's lock, so that no change is lost. It must not wait for
   * anything. Returns the version that holds its document: the present one if nothing changed.
   */
  putConfig(revise: (present: ConfigRow | undefined) => Revision): Promise<number> {
    return this.#change(async (tx, audited, change) => {
      const { orm, connection } = tx;
      const [present] = await orm.select().from(configs).orderBy(desc(configs.version)).limit(1);
      const { document, extension, tasks, subscriptions } = revise(present);
      const unchanged =
        present && JSON.stringify([present.document, present.extension]) === JSON.stringify([document, extension]);
      const version = unchanged ? present.version : (present?.version ?? 0) + 1;
      if (!unchanged) {
        const on = { base: extension?.base.name ?? null, baseVersion: extension?.base.version ?? null };
        await orm.insert(configs).values({ version, document, extension, createdBy: this.#actor });
        tx.leave();
        await orm.update(tenants).set(on).where(eq(tenants.uid, this.#tenant.uid));
        tx.enter(this.#tenant);
        audited("config.put", `${version}`, extension ? on : {});
      }

      // Also for an unchanged document, which so restores the subscriptions that were ended.
      replaceSubscriptions(connection, subscriptions, version);
      for (const { section, ...task } of tasks) change.addTask(section, task);
      return version;
    });
  }

  /** Ends the subscriptions that this version of the config gave an entry. Says whether there were any. */
  unsubscribe(section: string, name: string, configVersion: number): Promise<boolean> {
    return this.#change(({ connection }) => unsubscribe(connection, section, name, configVersion));
  }

  putSecret(name: string, sealed: string): Promise<void> {
    return this.#change(async ({ orm }, audited) => {
      const set = { sealed, updatedAt: sql`now()` };
      await orm.insert(secrets).values({ name, sealed }).onConflictDoUpdate({ target: secrets.name, set });
      audited("secret.put", name);
    });
  }

  putFlag(name: string, flag: Flag): Promise<void> {
    return this.#change(async ({ orm }, audited) => {
      await orm.insert(flags).values({ name, flag }).onConflictDoUpdate({ target: flags.name, set: { flag } });
      audited("flag.put", name, { ...flag });
    });
  }

  /** Says whether there was one. */
  remove(kind: "secret" | "flag", name: string): Promise<boolean> {
    const table = kind === "secret" ? secrets : flags;
    return this.#change(async ({ orm }, audited) => {
      const removed = await orm.delete(table).where(eq(table.name, name)).returning({ name: table.name });
      if (removed.length > 0) audited(`${kind}.delete`, name);
      return removed.length > 0;
    });
  }

  /** What `change` leaves out stays as it is. */
  putUser(id: string, change: UserChange): Promise<UserRow> {
    return this.#change(async (tx, audited) => {
      const [before] = await readUsers(tx.orm, eq(users.id, id), 1);
      const set = {
        roles: change.roles ?? before?.roles ?? null,
        attributes: change.attributes ?? before?.attributes ?? {},
      };
      const identities = change.identities ?? before?.identities ?? {};
      // Back ends often put a user before every session, and that should not empty the caches.
      if (before && canonicalJson(before) === canonicalJson({ ...before, ...set, identities })) return before;
      const [after] = await tx.orm
        .insert(users)
        .values({ id, ...set })
        .onConflictDoUpdate({ target: users.id, set })
        .returning();
      if (change.identities) await replaceIdentities(tx.orm, id, identities);
      audited("user.put", id, {
        roles: set.roles,
        attributes: Object.keys(set.attributes),
        identities: Object.keys(identities),
      });
      return { ...after, identities } as UserRow;
    });
  }

  /** Sets the roles in an identity provider's token, unless they were last set from a newer one. */
  async claimRoles(id: string, roles: string[] | null, issuedAt: number): Promise<void> {
    const values = [id, roles && JSON.stringify(roles), issuedAt];
    // An older token may stay in use for long, and must not take the tenant's lock at each request.
    const newer = await this.#changes.make(this.#tenant, (tx) => tx.query(NEWER_CLAIM, [id, issuedAt]));
    if (newer.length > 0) return;
    await this.#change(async ({ connection }, audited) => {
      if ((await connection.query(CLAIM_ROLES, values)).length > 0) audited("user.put", id, { roles });
    });
  }

  #change<Result>(
    work: (tx: Transaction, audited: Audited, change: TenantTransaction) => Promise<Result>,
    receipt?: Receipt,
  ): Promise<Result> {
    const withAudit = (change: TenantTransaction, tx: Transaction) => {
      const audited: Audited = (action, target, detail) => {
        change.audit(this.#actor, action, target, detail);
        change.outdate();
      };
      return work(tx, audited, change);
    };
    return this.#changes.make(this.#tenant, withAudit, { exclusive: true, receipt });
  }
}
