import { tenantId, userId } from "@arreio/contract";
import { ADMIN_ROLE, holds, isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { entriesOf, Refusal } from "@arreio/runtime";
import { decodeJwt, errors, type JWTPayload, jwtVerify } from "jose";
import { tokenExpired, unauthorized } from "../http/access.ts";
import type { Services } from "../services.ts";
import { type Tenant, TenantSuspended } from "../tenants/directory.ts";
import type { TokenClaims } from "../tenants/keys.ts";
import { type IdentityProvider, signInSection } from "./config.ts";

/** Never a shared secret, for which a public key could be passed off. */
const ALGORITHMS = [...["RS", "PS", "ES"].flatMap((family) => [256, 384, 512].map((bits) => family + bits)), "EdDSA"];
/** A token is used at once, and its provider's clock may be ahead. Its expiry gets no such grace. */
const CLOCK_SKEW_SECONDS = 60;

/** Checks the token of one of a tenant's identity providers, and gives its user the roles that it claims. */
export async function signIn(services: Services, token: string, named: string | undefined): Promise<TokenClaims> {
  const { directory, store } = services;
  const { tenant, name, provider } = await providerOf(services, token, named);
  const claims = await verify(services, tenant, provider, token);
  const { exp = 0, iat = 0 } = claims;
  if (exp * 1000 <= Date.now()) throw tokenExpired();
  if (provider.allow !== undefined && !holds(provider.allow, { claims, vars: tenant.vars }))
    throw unauthorized(`This token does not meet the condition of ${name}.`);
  if (tenant.suspended) throw new TenantSuspended();

  const user = userOf(provider, claims);
  const erasure = await directory.erasure(tenant, user);
  if (erasure && iat * 1000 < erasure.at) throw unauthorized("This token's user was erased.");

  const claimed = rolesOf(tenant, provider, claims);
  const { roles } = await directory.user(tenant, user);
  // Runs outlive tokens and go by the stored roles, so those are kept in step.
  if (claimed && `${(claimed.length > 0 ? claimed : tenant.config.defaultRoles).toSorted()}` !== `${roles.toSorted()}`)
    await store.admin(tenant, `signIn:${name}`).claimRoles(user, claimed.length > 0 ? claimed : null, iat);

  const byAdmin = claimed?.includes(ADMIN_ROLE) ?? false;
  return { tenant: { id: tenant.id, uid: tenant.uid }, user, byAdmin, epoch: erasure?.epoch, expiresAt: exp * 1000 };
}

/** By what the token says of itself, before anything is checked. */
async function providerOf({ directory }: Services, token: string, named: string | undefined) {
  const { iss, aud } = unverified(token);
  if (iss === undefined) throw unauthorized("This key or token is not valid.");
  if (named === undefined) throw unauthorized("Send an identity provider's token with the Arreio-Tenant header.");
  const tenant = tenantId.safeParse(named).success ? await directory.tenant(named) : undefined;
  const [name, provider] =
    [...(tenant ? entriesOf(tenant.config, signInSection) : [])].find(
      ([, { issuer, audience }]) => issuer === iss && [aud].flat().includes(audience),
    ) ?? [];
  if (!tenant || !name || !provider) throw unauthorized("This tenant takes no tokens of this issuer and audience.");
  return { tenant, name, provider };
}

function unverified(token: string): JWTPayload {
  try {
    return decodeJwt(token);
  } catch {
    return {};
  }
}

async function verify({ keySets }: Services, tenant: Tenant, provider: IdentityProvider, token: string) {
  const { jwks, issuer, audience } = provider;
  const rules = {
    issuer,
    audience,
    algorithms: ALGORITHMS,
    requiredClaims: ["exp"],
    clockTolerance: CLOCK_SKEW_SECONDS,
  };
  try {
    return (await jwtVerify(token, keySets.at(tenant, jwks), rules)).payload as JWTPayload & JsonObject;
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (error instanceof errors.JWTExpired) throw tokenExpired();
    throw unauthorized(`This token is not valid: ${(error as Error).message}.`);
  }
}

function userOf({ userClaim, userPrefix }: IdentityProvider, claims: JsonObject): string {
  const value = claimAt(claims, userClaim);
  const id =
    (typeof value === "string" && value !== "") || Number.isSafeInteger(value) ? userPrefix + value : undefined;
  const { data, error } = userId.safeParse(id);
  if (error) throw unauthorized(`This token has no ${userClaim} that can be a user's id.`);
  // At many providers anyone can sign up under an address that is not theirs.
  if (userClaim === "email" && `${claims.email_verified}` === "false")
    throw unauthorized("This token's email is not verified.");
  return data;
}

/** Nothing, if the provider has no say in roles. */
function rolesOf({ config }: Tenant, { rolesClaim, roles }: IdentityProvider, claims: JsonObject) {
  if (rolesClaim === undefined) return undefined;
  const claimed = claimAt(claims, rolesClaim);
  // As a list, as one value, or with spaces between as in `scope`.
  const values = typeof claimed === "string" ? [claimed, ...claimed.split(" ")] : [claimed].flat();
  const byValue = new Map(roles ? Object.entries(roles) : [...config.roles.keys()].map((role) => [role, role]));
  if (!roles) byValue.delete(ADMIN_ROLE);
  return [...new Set(values.flatMap((value) => byValue.get(`${value}`) ?? []))];
}

/** A claim's own name may have dots, as a URL does. Otherwise they lead into an object. */
function claimAt(claims: JsonObject, name: string): Json | undefined {
  const inside = (value: Json | undefined, key: string) => (isJsonObject(value) ? value[key] : undefined);
  return claims[name] ?? name.split(".").reduce(inside, claims);
}
