import { type Caps, type Config, type Flag, type JsonObject, OPERATOR_SECRET, type User, varsOf } from "@arreio/core";
import {
  Gone,
  type Logger,
  NotServed,
  type Rulebook,
  type TenantAccess,
  type TenantFacts,
  type TenantRef,
  type TenantRules,
} from "@arreio/runtime";
import type { KeyRow, Revocation, Store, TenantRow } from "@arreio/store";
import { LRUCache } from "lru-cache";
import type { Configs } from "../config/configs.ts";
import type { Keyring } from "./keyring.ts";
import { operatorSecretPlace, secretPlace } from "./places.ts";

const MAX_CACHED_TENANTS = 5_000;
const MAX_CACHED_USERS = 50_000;
const MAX_CACHED_KEYS = 20_000;

/** A tenant's rules at one revision. */
export interface Tenant extends TenantAccess {
  stamp: string;
  flags: ReadonlyMap<string, Flag>;
  caps: Caps;
  /** Those of its variables that the operator has set. */
  operatorVars: JsonObject;
}

/** The tenant's schema is not at this release's version. */
export class TenantUnavailable extends NotServed {}

export class TenantSuspended extends NotServed {}

/**
 * Tenants, their keys and their users, as of now. Everything is cached under the tenant's stamp, which is read afresh
 * each time: a change takes effect at once in every process, for one small query and with no invalidation to lose.
 */
export class Directory implements Rulebook {
  readonly #store: Store;
  readonly #configs: Configs;
  readonly #keyring: Keyring;
  readonly #log: Logger;
  readonly #accessTo: (facts: TenantFacts) => TenantAccess;
  readonly #tenants = new LRUCache<string, { stamp: string; tenant: Promise<Tenant | undefined> }>({
    max: MAX_CACHED_TENANTS,
  });
  readonly #compiled = new LRUCache<string, Config>({ max: MAX_CACHED_TENANTS });
  readonly #users = new LRUCache<string, User>({ max: MAX_CACHED_USERS });
  readonly #erasures = new LRUCache<string, { revocation?: Revocation }>({ max: MAX_CACHED_USERS });
  readonly #keys = new LRUCache<string, KeyRow>({ max: MAX_CACHED_KEYS });

  constructor(
    store: Store,
    configs: Configs,
    keyring: Keyring,
    log: Logger,
    accessTo: (facts: TenantFacts) => TenantAccess,
  ) {
    this.#store = store;
    this.#configs = configs;
    this.#keyring = keyring;
    this.#log = log;
    this.#accessTo = accessTo;
  }

  async tenant(id: string): Promise<Tenant | undefined> {
    const stamp = await this.#store.tenants.stamps.of(id);
    if (stamp === undefined) return undefined;
    const cached = this.#tenants.get(id);
    if (cached?.stamp === stamp) return cached.tenant;

    const tenant = this.#read(id, stamp);
    this.#tenants.set(id, { stamp, tenant });
    tenant.catch(() => this.#tenants.delete(id));
    return tenant;
  }

  async key(tenant: Tenant, hash: string): Promise<KeyRow | undefined> {
    const cacheKey = `${tenant.stamp}/${hash}`;
    const key = this.#keys.get(cacheKey) ?? (await this.#store.records(tenant).liveKey(hash));
    if (key) this.#keys.set(cacheKey, key);
    return key;
  }

  /** An unknown id is a user with the default roles. */
  async user(tenant: Tenant, id: string): Promise<User> {
    const cacheKey = `${tenant.stamp}/${id}`;
    const cached = this.#users.get(cacheKey);
    if (cached) return cached;
    const row = await this.#store.records(tenant).user(id);
    const user = { id, roles: row?.roles ?? tenant.config.defaultRoles, attributes: row?.attributes ?? {} };
    this.#users.set(cacheKey, user);
    return user;
  }

  /** Set if a user of this id was lately erased. */
  async erasure(tenant: Tenant, id: string): Promise<Revocation | undefined> {
    const cacheKey = `${tenant.stamp}/${id}`;
    const found = this.#erasures.get(cacheKey) ?? {
      revocation: await this.#store.erasure.revocation(tenant, this.subjects(tenant, id)),
    };
    this.#erasures.set(cacheKey, found);
    return found.revocation;
  }

  /** These stand for a user's id where that may not be kept. There is one for each key, so that a rotation loses none. */
  subjects(tenant: TenantRef, id: string): string[] {
    return this.#keyring.all.map((key) => key.mac(`subject:${tenant.uid}:${id}`));
  }

  async check(ref: TenantRef): Promise<Tenant> {
    const tenant = await this.tenant(ref.id);
    if (tenant?.uid !== ref.uid) throw new Gone(`The tenant ${ref.id} was deleted.`);
    if (tenant.suspended) throw new TenantSuspended();
    return tenant;
  }

  async load(ref: TenantRef, userId: string, configVersion: number | undefined): Promise<TenantRules> {
    const tenant = await this.check(ref);
    const { config, flags, caps, secrets } = tenant;
    const isPresent = configVersion === undefined || configVersion === config.version;
    const pinned = isPresent ? config : await this.config(tenant, configVersion);
    const vars = isPresent ? tenant.vars : varsOf(tenant.operatorVars, config, pinned);
    return { config, pinned, flags, caps, vars, secrets, tenant, user: await this.user(tenant, userId) };
  }

  async #read(id: string, stamp: string): Promise<Tenant | undefined> {
    const row = await this.#store.tenants.find(id);
    if (!row) return undefined;
    await this.#requireMigrated(row);

    const rules = await this.#store.records(row).rules();
    const secrets = new Map<string, string>();
    const open = (name: string, sealed: string, place: string) => {
      const value = this.#keyring.open(sealed, place);
      if (value !== undefined) secrets.set(name, value);
      else this.#log.error({ tenant: id, secret: name }, "A secret was sealed with another ARREIO_SECRET_KEY.");
    };
    for (const { name, sealed } of rules.secrets) open(name, sealed, secretPlace(row, name));
    for (const { name, sealed } of await this.#store.operatorSecrets.list())
      open(OPERATOR_SECRET + name, sealed, operatorSecretPlace(name));

    const { uid, suspended, caps, vars: operatorVars } = row;
    const config = await this.config(row, rules.configVersion);
    const flags = new Map(rules.flags.map(({ name, flag }) => [name, flag]));
    const vars = varsOf(operatorVars, config);
    return { ...this.#accessTo({ id, uid, suspended, vars, secrets, config }), stamp, flags, caps, operatorVars };
  }

  /** During a rolling upgrade, an older process may create a tenant after this one has migrated the rest. */
  async #requireMigrated(row: TenantRow): Promise<void> {
    const { migrations } = this.#store;
    if (row.schemaVersion === migrations.tenantVersion) return;
    if (row.schemaVersion > migrations.tenantVersion) {
      throw new TenantUnavailable("This tenant was upgraded by a newer release than this server's.");
    }
    if ((row.migrationError ?? (await migrations.migrateTenant(row))) !== undefined) {
      throw new TenantUnavailable("This tenant's upgrade failed. The operator can see why, and run it again.");
    }
  }

  async config(tenant: TenantRef, version: number): Promise<Config> {
    const cacheKey = `${tenant.uid}/${version}`;
    const config =
      this.#compiled.get(cacheKey) ??
      this.#configs.compile(version, (await this.#store.records(tenant).config(version))?.document ?? {});
    this.#compiled.set(cacheKey, config);
    return config;
  }
}
