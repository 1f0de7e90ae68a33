import { parseTraceparent } from "@arreio/core";
import { forbidden } from "@arreio/runtime";
import type { FastifyReply } from "fastify";
import type { Services } from "../services.ts";
import { type App, type Caller, requireAccess } from "./access.ts";
import { admit } from "./admit.ts";
import { authenticate, callerOf, type Identified } from "./authenticate.ts";
import { disconnected, whenClosed } from "./closing.ts";
import { requireOrigin } from "./cors.ts";
import { visitAuditor } from "./visits.ts";

/** Puts every route of `app` behind authentication. A route that does not say who may call it stops the server's start. */
export function guard(app: App, services: Services): void {
  const auditVisit = visitAuditor(services);
  app.decorateRequest("caller");
  app.decorateRequest("proof");

  app.addHook("onRoute", ({ method, url, config }) => {
    if (!config?.access) throw new Error(`${method} ${url} does not say who may call it.`);
  });

  app.addHook("onRequest", async (request, reply) => {
    const { access = "operator" } = request.routeOptions.config;
    if (access === "signed") return;
    const found = await authenticate(services, request);
    requireOrigin(request, reply, found === "operator" ? [] : found.caller.tenant.config.origins);

    if (found === "operator") {
      if (access !== "operator") throw forbidden("Name the tenant to act in, in the Arreio-Tenant header.");
      return;
    }
    if (access === "operator") throw forbidden("This needs the operator's key.");
    const caller = await inTurn(services, found, reply);
    requireAccess(caller, access);
    request.caller = { ...caller, traceparent: parseTraceparent(request.headers.traceparent) };
    request.proof = found.proof;
    if (caller.credential === "operator") await auditVisit(request, caller);
  });
}

/** The caller, with the rights that are left when its turn comes. */
async function inTurn(services: Services, { caller, proof }: Identified, reply: FastifyReply): Promise<Caller> {
  const { hasWaited, leave } = await admit(services, caller, () => disconnected(reply));
  // A WebSocket costs nothing while it is quiet, and each of its messages waits its own turn.
  if (reply.request.routeOptions.config.upgrades) leave();
  else whenClosed(reply, leave);
  return hasWaited ? callerOf(services, proof) : caller;
}
