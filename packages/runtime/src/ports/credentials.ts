import type { Bearer } from "./ledger.ts";
import type { TenantAccess } from "./tenant.ts";

/** A user's own token for some system of the tenant's. */
export interface Credential {
  id: string;
  name: string;
  value: string;
}

export interface Credentials {
  /** For each name, the run's own if that is good at `now`, or else the user's. */
  read(tenant: TenantAccess, bearer: Bearer, names: string[], now: number): Promise<Credential[]>;
  /** Deletes those that a target has turned down. */
  drop(tenant: TenantAccess, ids: string[]): Promise<void>;
}
