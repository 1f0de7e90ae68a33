import { MAX_BODY_BYTES } from "@arreio/contract";
import { notFound } from "@arreio/runtime";
import Fastify, { type FastifyBaseLogger, LogController } from "fastify";
import { serializerCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import type { Services } from "../services.ts";
import type { App } from "./access.ts";
import { parseRequests } from "./bodies.ts";
import { allowPreflights } from "./cors.ts";
import { guard } from "./guard.ts";
import { describeApi } from "./openapi.ts";
import { sendProblem } from "./problems.ts";
import { approvalRoutes } from "./routes/approvals.ts";
import { archiveRoutes } from "./routes/archives.ts";
import { auditRoutes } from "./routes/audit.ts";
import { baseRoutes } from "./routes/bases.ts";
import { capabilityRoutes } from "./routes/capabilities.ts";
import { configRoutes } from "./routes/config.ts";
import { consoleRoutes } from "./routes/console.ts";
import { conversationRoutes } from "./routes/conversation.ts";
import { credentialRoutes } from "./routes/credentials.ts";
import { effectRoutes } from "./routes/effects.ts";
import { eventRoutes } from "./routes/events.ts";
import { flagRoutes } from "./routes/flags.ts";
import { healthRoutes } from "./routes/health.ts";
import { hookRoutes } from "./routes/hooks.ts";
import { keyRoutes } from "./routes/keys.ts";
import { countRequests, metricsRoutes } from "./routes/metrics.ts";
import { openingRoutes } from "./routes/opening.ts";
import { operatorRoutes } from "./routes/operator.ts";
import { pageRoutes } from "./routes/pages.ts";
import { protocolRoutes } from "./routes/protocols.ts";
import { runRoutes } from "./routes/runs.ts";
import { secretRoutes } from "./routes/secrets.ts";
import { sessionRoutes } from "./routes/sessions.ts";
import { signalRoutes } from "./routes/signals.ts";
import { SocketAwareRequest, socketRoutes } from "./routes/socket.ts";
import { tenantRoutes } from "./routes/tenants.ts";
import { traceRoutes } from "./routes/traces.ts";
import { turnRoutes } from "./routes/turns.ts";
import { userRoutes } from "./routes/users.ts";

const V1_ROUTES = [
  tenantRoutes,
  archiveRoutes,
  baseRoutes,
  operatorRoutes,
  keyRoutes,
  configRoutes,
  secretRoutes,
  flagRoutes,
  userRoutes,
  credentialRoutes,
  auditRoutes,
  effectRoutes,
  openingRoutes,
  sessionRoutes,
  conversationRoutes,
  runRoutes,
  turnRoutes,
  traceRoutes,
  eventRoutes,
  approvalRoutes,
  signalRoutes,
  socketRoutes,
  capabilityRoutes,
  protocolRoutes,
  pageRoutes,
  hookRoutes,
];

/** Room for a percent-encoded user id. */
const MAX_PARAM_CHARS = 2_400;
/** For a request to arrive whole. It does not bound the response. */
const REQUEST_TIMEOUT_MS = 120_000;

/** Without `servesApi`, only the health checks and the metrics. */
export async function createApp(services: Services, servesApi: boolean): Promise<App> {
  const app = Fastify({
    loggerInstance: services.log as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true }),
    http: { IncomingMessage: SocketAwareRequest },
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    exposeHeadRoutes: false,
    forceCloseConnections: false,
    routerOptions: { maxParamLength: MAX_PARAM_CHARS },
    frameworkErrors: sendProblem,
  }).withTypeProvider<ZodTypeProvider>();

  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler((request, reply) => sendProblem(notFound("route"), request, reply));
  app.setSerializerCompiler(serializerCompiler);
  parseRequests(app);
  countRequests(app, services);

  if (servesApi) {
    allowPreflights(app);
    await describeApi(app, services.configs);
    const v1 = async (scope: App) => {
      guard(scope, services);
      for (const routes of V1_ROUTES) routes(scope, services);
    };
    app.register(v1, { prefix: "/v1" });
    consoleRoutes(app);
  }
  healthRoutes(app, services);
  metricsRoutes(app, services);
  return app;
}
