import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { guard } from "../guard.ts";

/** It must come before the routes. */
export function countRequests(app: App, { metrics }: Services): void {
  app.addHook("onResponse", ({ method, routeOptions }, reply, next) => {
    metrics.noteRequest(method, routeOptions.url, reply.statusCode, reply.elapsedTime);
    next();
  });
}

/** Outside /v1, where Prometheus looks by default. */
export function metricsRoutes(app: App, services: Services): void {
  const { metrics } = services;
  app.register(async (scope: App) => {
    guard(scope, services);
    scope.get("/metrics", { config: { access: "operator" }, schema: { hide: true } }, async (_request, reply) =>
      reply.type(metrics.contentType).send(await metrics.text()),
    );
  });
}
