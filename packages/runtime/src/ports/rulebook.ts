import type { Config, Present } from "@arreio/core";
import type { TenantRef } from "./journal.ts";
import type { TenantAccess } from "./tenant.ts";

export interface TenantRules extends Omit<Present, "session"> {
  /** The config that the run started with, or the present one for a run that has not started. */
  pinned: Config;
  secrets: ReadonlyMap<string, string>;
  tenant: TenantAccess;
}

export interface Rulebook {
  /** Throws what `load` would: `Gone` or `NotServed`. */
  check(tenant: TenantRef): Promise<Pick<Present, "caps">>;
  /** Reflects every change that was committed before the call. */
  load(tenant: TenantRef, user: string, configVersion: number | undefined): Promise<TenantRules>;
}

/** This process may not work for the tenant now. Its sessions wait as jobs, for another process or a later time. */
export class NotServed extends Error {}
