import { Refusal } from "@arreio/runtime";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { App } from "./access.ts";

const ALLOW_ORIGIN = "access-control-allow-origin";

/**
 * A preflight carries no credential, and so no tenant: it is always let through, and the request that follows is
 * judged by `requireOrigin`. Until then the origin is allowed, so that a page can read that its token has expired.
 */
export function allowPreflights(app: App): void {
  app.addHook("onRequest", (request, reply, next) => {
    const { origin } = request.headers;
    if (origin === undefined || !request.url.startsWith("/v1/")) return next();
    reply.headers({
      [ALLOW_ORIGIN]: origin,
      "access-control-expose-headers": "arreio-run, arreio-session, etag, retry-after",
      vary: "origin",
    });
    if (request.method !== "OPTIONS") return next();
    reply.code(204).headers({
      "access-control-allow-methods": "GET, POST, PUT, PATCH, DELETE",
      "access-control-allow-headers": request.headers["access-control-request-headers"] ?? "",
      "access-control-max-age": "7200",
    });
    reply.send();
  });
}

/** A page on any other origin than the tenant's own, or the server's, can neither act nor read. */
export function requireOrigin(request: FastifyRequest, reply: FastifyReply, origins: readonly string[]): void {
  const { origin } = request.headers;
  if (origin === undefined || origins.includes(origin)) return;
  if (request.headers["sec-fetch-site"] === "same-origin" || origin.split("://")[1] === request.host) return;
  reply.removeHeader(ALLOW_ORIGIN);
  throw new Refusal(403, "origin_not_allowed", `The origin ${origin} is not in the tenant's cors.origins.`);
}
