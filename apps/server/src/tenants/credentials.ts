import type { NewCredential, RunCredentials } from "@arreio/contract";
import type { Credential, Credentials, SealedCredential, TenantAccess } from "@arreio/runtime";
import type { Store } from "@arreio/store";
import { decodeJwt } from "jose";
import { v7 } from "uuid";
import { credentialPlace } from "./places.ts";

/** In seconds since 1970. A JWT that claims a later one counts as having none. */
const LATEST_EXPIRY = 2 ** 37;

export function sealCredential(
  tenant: TenantAccess,
  name: string,
  { value, expiresAt }: NewCredential,
): SealedCredential {
  const id = v7();
  const sealed = tenant.seal(value, credentialPlace(id));
  return { id, name, sealed, expiresAt: expiresAt === undefined ? expiryOf(value) : Date.parse(expiresAt) };
}

export function sealCredentials(tenant: TenantAccess, credentials: RunCredentials = {}): SealedCredential[] {
  return Object.entries(credentials).map(([name, given]) =>
    sealCredential(tenant, name, typeof given === "string" ? { value: given } : given),
  );
}

export function credentialsIn({ credentials }: Store): Credentials {
  return {
    async read(tenant, bearer, names, now) {
      const rows = await credentials.read(tenant, bearer, names, now);
      const opened = rows.map(({ id, name, sealed }) => ({
        id,
        name,
        value: tenant.open(sealed, credentialPlace(id)),
      }));
      // One whose key is gone would end each wait for a fresh one at once.
      const lost = opened.flatMap(({ id, value }) => (value === undefined ? id : []));
      if (lost.length > 0) await credentials.drop(tenant, lost);
      return opened.filter((credential): credential is Credential => credential.value !== undefined);
    },
    drop: (tenant, ids) => credentials.drop(tenant, ids),
  };
}

/** Its signature is for its target to check. */
function expiryOf(token: string): number | undefined {
  try {
    const { exp } = decodeJwt(token.replace(/^bearer\s+/i, ""));
    return typeof exp === "number" && exp >= 0 && exp < LATEST_EXPIRY ? exp * 1000 : undefined;
  } catch {
    return undefined;
  }
}
