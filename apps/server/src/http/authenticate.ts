import { hash, timingSafeEqual } from "node:crypto";
import { tenantId, userId } from "@arreio/contract";
import { ADMIN_ROLE } from "@arreio/core";
import { forbidden, invalidField, notFound, Refusal, Repeated } from "@arreio/runtime";
import type { FastifyRequest } from "fastify";
import type { Services } from "../services.ts";
import { signIn } from "../sign-in/sign-in.ts";
import { TenantSuspended } from "../tenants/directory.ts";
import { hashKey, type Proof, readToken, type TokenClaims, tenantOfKey } from "../tenants/keys.ts";
import { readTicket } from "../tenants/tickets.ts";
import { type Caller, header, tokenExpired, unauthorized } from "./access.ts";

export type Identified = { caller: Caller; proof: Proof };

/** Who is calling: the operator as such, or someone inside one tenant. The credential decides which. */
export async function authenticate(services: Services, request: FastifyRequest): Promise<Identified | "operator"> {
  const credential = /^Bearer +(\S.*)$/i.exec(request.headers.authorization ?? "")?.[1];
  if (!credential) return byTicket(services, request);
  const namedTenant = header(request, "arreio-tenant");

  if (timingSafeEqual(hash("sha256", credential, "buffer"), hash("sha256", services.operatorKey, "buffer"))) {
    if (namedTenant === undefined || request.routeOptions.config.access === "operator") return "operator";
    const proof = { type: "operator", tenant: namedTenant, user: namedUser(request) } as const;
    return { proof, caller: await callerOf(services, proof) };
  }

  const keyTenant = tenantOfKey(credential);
  const proof: Proof = keyTenant
    ? { type: "key", tenant: keyTenant, hash: hashKey(credential), user: namedUser(request) }
    : { type: "token", ...(await claimsOf(services, credential, namedTenant)) };
  const caller = await callerOf(services, proof);
  if ((namedUser(request) ?? proof.user) !== proof.user) throw forbidden("A token acts only as its own user.");
  if (namedTenant !== undefined && namedTenant !== caller.tenant.id)
    throw forbidden("Only the operator can choose a tenant.");
  return { proof, caller };
}

/** The rights that a proof gives at this moment. */
export async function callerOf(services: Services, proof: Proof): Promise<Caller> {
  if (proof.type === "operator") {
    const tenant = tenantId.safeParse(proof.tenant).success && (await services.directory.tenant(proof.tenant));
    if (!tenant) throw notFound("tenant");
    return actingAs(services, { tenant, credential: "operator", actor: "operator", isAdmin: true }, proof.user);
  }
  const caller = await (proof.type === "key" ? byKey(services, proof) : byToken(services, proof));
  if (caller.tenant.suspended) throw new TenantSuspended();
  return caller;
}

export async function actingAs({ directory }: Services, caller: Caller, id: string | undefined): Promise<Caller> {
  if (id === undefined) return caller;
  const user = await directory.user(caller.tenant, id);
  const isAdmin = user.roles.includes(ADMIN_ROLE);
  if (isAdmin && !caller.isAdmin) throw forbidden("A service key cannot act as an admin.");
  return { ...caller, actor: `${caller.actor} as user:${id}`, user, isAdmin };
}

async function claimsOf(services: Services, token: string, namedTenant: string | undefined): Promise<TokenClaims> {
  const claims = await readToken(services.keyring, token);
  if (claims === "expired") throw tokenExpired();
  return claims === "invalid" ? signIn(services, token, namedTenant) : claims;
}

async function byKey(services: Services, proof: Extract<Proof, { type: "key" }>): Promise<Caller> {
  const tenant = await services.directory.tenant(proof.tenant);
  const key = tenant && (await services.directory.key(tenant, proof.hash));
  if (!tenant || !key) throw unauthorized("This key is not known, or was revoked.");
  const caller = { tenant, credential: key.kind, actor: `key:${key.id}`, isAdmin: key.kind === "admin" };
  return actingAs(services, caller, proof.user);
}

async function byToken({ directory }: Services, claims: TokenClaims): Promise<Caller> {
  if (claims.expiresAt <= Date.now()) throw tokenExpired();
  const tenant = await directory.tenant(claims.tenant.id);
  if (tenant?.uid !== claims.tenant.uid) throw unauthorized("This key or token is not valid.");
  const erasure = await directory.erasure(tenant, claims.user);
  if (erasure && erasure.epoch !== claims.epoch) throw unauthorized("This token's user was erased.");

  const user = await directory.user(tenant, claims.user);
  const isAdmin = user.roles.includes(ADMIN_ROLE);
  if (isAdmin && !claims.byAdmin)
    throw unauthorized("This token's user is now an admin. An admin must mint a new one.");
  const { agent } = claims;
  return { tenant, credential: "token", actor: `user:${user.id}`, user, isAdmin: isAdmin && !agent, agent };
}

async function byTicket(services: Services, request: FastifyRequest): Promise<Identified> {
  const { takesTicket } = request.routeOptions.config;
  const sealed = takesTicket && (request.query as { ticket?: unknown }).ticket;
  if (typeof sealed !== "string") throw unauthorized("Send a key or a token, as Authorization: Bearer.");
  const ticket = readTicket(services.keyring, request.url.split("?")[0] ?? "", sealed);
  if (!ticket) throw unauthorized("This ticket is not valid, or is for another address.");
  const { id, proof, expiresAt } = ticket;
  if (expiresAt <= Date.now()) throw new Refusal(401, "ticket_expired", "This ticket has expired.");

  const caller = await callerOf(services, proof);
  if (takesTicket === "once") {
    const receipt = { key: `ticket/${id}`, requestHash: "", result: "" };
    await caller.tenant
      .transaction(async () => {}, { receipt })
      .catch((error) => {
        throw error instanceof Repeated ? unauthorized("This ticket has been used.") : error;
      });
  }
  return { proof, caller };
}

/** Percent-decoded, since a header cannot carry every character that an id may have. */
function namedUser(request: FastifyRequest): string | undefined {
  const named = header(request, "arreio-user");
  if (named === undefined) return undefined;
  const refuse = (message: string) => invalidField("Arreio-User", message);
  if (/[^ -~]/.test(named)) throw refuse("must be ASCII: percent-encode other characters");
  let decoded: string;
  try {
    decoded = decodeURIComponent(named);
  } catch {
    throw refuse("has a stray %: write it as %25");
  }
  const { data, error } = userId.safeParse(decoded);
  if (error) throw refuse(error.issues[0]?.message ?? "is not valid");
  return data;
}
