import type { Agent, Problem } from "@arreio/contract";
import { ADMIN_ROLE, type Decider, type Given, type JsonObject, mayUseAgent, type User } from "@arreio/core";
import { forbidden, invalidField, Refusal } from "@arreio/runtime";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  FastifyRequest,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Tenant } from "../tenants/directory.ts";
import type { Proof } from "../tenants/keys.ts";

/**
 * Who may call a route. Every route under /v1 must say. `backend` is an admin or any tenant key, and `member` is an
 * admin or any user; such a route checks for itself what belongs to whom. `anyone` is any credential of a tenant.
 * A `signed` route takes no credential, and checks a signature instead.
 */
export type Access = "operator" | "admin" | "backend" | "member" | "anyone" | "signed";

export interface Caller {
  tenant: Tenant;
  credential: "operator" | "admin" | "service" | "token";
  /** As the audit log names it. */
  actor: string;
  /** The user it acts as, with that user's rights and no more. */
  user?: User;
  isAdmin: boolean;
  /** The one agent that a token is limited to. */
  agent?: string;
  /** The trace that its request is part of, and so is any run that it starts. */
  traceparent?: string;
}

declare module "fastify" {
  interface FastifyContextConfig {
    access?: Access;
    /** A browser opens this route with no headers of its own, so it may bring a ticket. An EventSource brings it again. */
    takesTicket?: "once" | "again";
    /** Its connection becomes a WebSocket. */
    upgrades?: true;
    /** Puts a problem in the shape that another protocol's clients read. */
    errorBody?(problem: Problem): object;
  }
  interface FastifyRequest {
    /** Set on every route of a tenant, before its body is read. */
    caller: Caller;
    proof: Proof;
  }
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

export function requireAccess(
  { isAdmin, credential, user }: Caller,
  access: Exclude<Access, "operator" | "signed">,
): void {
  if (isAdmin) return;
  if (access === "admin") throw forbidden("This needs an admin.");
  if (access === "backend" && credential === "token") throw forbidden("This needs a key, or an admin.");
  if (access === "member" && !user) throw userRequired();
}

export function unauthorized(detail: string): Refusal {
  return new Refusal(401, "unauthorized", detail);
}

export function tokenExpired(): Refusal {
  return new Refusal(401, "token_expired", "This token has expired.");
}

export function userRequired(): Refusal {
  return new Refusal(403, "user_required", "Name the user that this key acts as, in the Arreio-User header.");
}

/** Those that its user may talk to; or for a key that names no user, all. */
export function agentsOf({ tenant: { config }, user, agent: only }: Caller): Agent[] {
  return [...config.agents]
    .filter(([name]) => (only ?? name) === name && (!user || mayUseAgent(config, user, name)))
    .map(([name, { description }]) => ({ name, description }));
}

/** The caller's user, who must be one that may open a session with `agent`. */
export function userOfAgent({ tenant: { config }, user, agent: only }: Caller, agent: string): User {
  if (!user) throw userRequired();
  if (!config.agents.has(agent)) throw invalidField("agent", "is not an agent of this tenant");
  if (!mayUseAgent(config, user, agent) || (only ?? agent) !== agent)
    throw forbidden(`This user may not use the agent ${agent}.`);
  return user;
}

/** The sessions that a caller can see: every one for an admin, and otherwise its own. */
export function visibleTo({ isAdmin, user, agent }: Caller): { user?: string; agent?: string } {
  return isAdmin ? {} : { user: user?.id ?? "", ...(agent && { agent }) };
}

export function maySee(caller: Caller, session: { user: string; agent: string }): boolean {
  const { user = session.user, agent = session.agent } = visibleTo(caller);
  return session.user === user && session.agent === agent;
}

export function deciderOf({ user, isAdmin }: Caller): Decider {
  // A token that is limited to one agent is no admin, whatever its user is.
  return { user: user?.id, roles: user ? user.roles.filter((role) => isAdmin || role !== ADMIN_ROLE) : [ADMIN_ROLE] };
}

/** A token may be in a browser, whose user can make it say anything. */
export function givenBy({ credential }: Caller, context: JsonObject | undefined): Given {
  return credential === "token" ? { clientContext: context } : { context };
}

export function header(request: FastifyRequest, name: string): string | undefined {
  return request.headers[name] as string | undefined;
}
