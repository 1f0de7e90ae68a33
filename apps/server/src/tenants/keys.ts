import { hash, randomBytes } from "node:crypto";
import type { TenantRef } from "@arreio/runtime";
import { errors, jwtVerify, SignJWT } from "jose";
import type { Keyring, SecretKey } from "./keyring.ts";

const KEY_HEX_CHARS = 48;
const KEY = new RegExp(`^ak_([a-z0-9_-]{1,63})_[0-9a-f]{${KEY_HEX_CHARS}}$`);
const ALGORITHM = "HS256";

/**
 * A key names its tenant, and only its hash is stored. With a `seed` (the request's idempotency key) it is derived, so
 * that a retry gets the same key again without the server having kept it.
 */
export function mintKey(
  signer: SecretKey,
  tenant: string,
  keyId: string,
  seed?: string,
): { key: string; hash: string } {
  const secret = seed === undefined ? randomBytes(32).toString("hex") : signer.mac(`key:${keyId}:${seed}`);
  const key = `ak_${tenant}_${secret.slice(0, KEY_HEX_CHARS)}`;
  return { key, hash: hashKey(key) };
}

/** Keys are long and random, so a fast hash is enough. */
export function hashKey(key: string): string {
  return hash("sha256", key);
}

export function tenantOfKey(credential: string): string | undefined {
  return KEY.exec(credential)?.[1];
}

export interface TokenClaims {
  tenant: TenantRef;
  user: string;
  agent?: string;
  /** Minted by an admin. Any other token stops working if its user is made one. */
  byAdmin: boolean;
  /** Set if an earlier user of this id was erased. */
  epoch?: string;
  /** In milliseconds since 1970. */
  expiresAt: number;
}

/** What a credential has shown, with no secret in it. Its rights are looked up afresh at each use. */
export type Proof =
  | { type: "operator"; tenant: string; user?: string }
  | { type: "key"; tenant: string; hash: string; user?: string }
  | ({ type: "token" } & TokenClaims);

export function mintToken(
  keyring: Keyring,
  { tenant, user, agent, byAdmin, epoch, expiresAt }: TokenClaims,
): Promise<string> {
  return new SignJWT({ uid: tenant.uid, agent, byAdmin, epoch })
    .setProtectedHeader({ alg: ALGORITHM, kid: keyring.current.id })
    .setAudience(tenant.id)
    .setSubject(user)
    .setExpirationTime(new Date(expiresAt))
    .sign(keyring.current.tokenKey);
}

export async function readToken(keyring: Keyring, token: string): Promise<TokenClaims | "expired" | "invalid"> {
  try {
    type Payload = { aud: string; sub: string; uid: string; agent?: string; byAdmin: boolean; epoch?: string };
    const keyOf = ({ kid }: { kid?: string }) => (keyring.find(kid) ?? keyring.current).tokenKey;
    const { payload } = await jwtVerify<Payload>(token, keyOf, { algorithms: [ALGORITHM] });
    const { aud, sub, uid, agent, byAdmin, epoch, exp = 0 } = payload;
    return { tenant: { id: aud, uid }, user: sub, agent, byAdmin, epoch, expiresAt: exp * 1000 };
  } catch (error) {
    return error instanceof errors.JWTExpired ? "expired" : "invalid";
  }
}
