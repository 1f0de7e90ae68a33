import type { Route, Transfer } from "@arreio/runtime";
import { capabilities } from "../../capabilities.ts";
import { pastOf, stageOf } from "../../past.ts";
import type { Services } from "../../services.ts";
import { type App, type Caller, requireAccess } from "../access.ts";
import { disconnected } from "../closing.ts";
import { onceFor } from "../idempotency.ts";
import { noContent } from "../openapi.ts";
import { ownedRun } from "../owned.ts";
import { readerFor } from "../reads.ts";
import {
  DOWNLOAD_RESPONSE,
  fingerprint,
  parseUploads,
  requireUpload,
  sendDownload,
  UPLOAD_SCHEMA,
} from "../transfers.ts";

/** Serves the capabilities' routes, behind the same guard, parsing and description as any other. */
export function capabilityRoutes(app: App, services: Services): void {
  for (const route of capabilities.flatMap(({ routes = [] }) => routes)) {
    const { transfer } = route;
    if (transfer?.type !== "upload") serve(app, services, route);
    // In a scope of its own, so that no other route takes a form.
    else app.register(async (scope: App) => serve(parseUploads(scope, transfer.maxBytes), services, route));
  }
}

function asAdmin(caller: Caller): Caller {
  requireAccess(caller, "admin");
  return caller;
}

function serve(app: App, services: Services, route: Route): void {
  const { method, path, access, tag, summary, description, transfer } = route;
  const [uploads, downloads] = [transfer?.type === "upload", transfer?.type === "download"];
  const response = downloads ? DOWNLOAD_RESPONSE : route.response;
  const { status = response ? 200 : 204 } = route;
  const parts = Object.entries({ params: route.params, querystring: route.query, body: route.body });
  app.route({
    method,
    url: path,
    config: { access },
    schema: {
      tags: [tag],
      summary,
      description,
      ...Object.fromEntries(parts.filter(([, schema]) => schema)),
      ...(uploads && UPLOAD_SCHEMA),
      response: { [status]: response ?? noContent },
    },
    async handler(request, reply) {
      const { caller, params, query } = request;
      const upload = uploads ? requireUpload(request.body) : undefined;
      const body = upload ?? request.body;
      const signal = disconnected(reply);
      const answer = await route.handle({
        ...{ params, query, body, caller },
        tenant: caller.tenant,
        signal,
        once: onceFor(request, upload && (() => fingerprint(upload))),
        ownedRun: (id) => ownedRun(services, caller, id),
        read: readerFor(services, caller, signal),
        past: () => pastOf(services, asAdmin(caller)),
        stage: (config) => stageOf(services, asAdmin(caller).tenant, config),
      });
      return downloads ? sendDownload(reply, answer as Transfer) : reply.code(status).send(answer);
    },
  });
}
