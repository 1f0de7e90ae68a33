import { tenantId } from "@arreio/contract";
import { notFound, type PageRoute } from "@arreio/runtime";
import { z } from "zod";
import { capabilities } from "../../capabilities.ts";
import type { Services } from "../../services.ts";
import { TenantSuspended } from "../../tenants/directory.ts";
import type { App } from "../access.ts";
import { disconnected } from "../closing.ts";
import { readerFor } from "../reads.ts";

const PAGE_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": "default-src 'none'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  // Its address is its credential.
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
const PAGE_RESPONSE = { content: { "text/html": { schema: z.string() } } };
const JSON_RESPONSE = { content: { "application/json": { schema: z.unknown() } } };

/** Serves what the capabilities show to browsers. */
export function pageRoutes(app: App, services: Services): void {
  const all = capabilities.flatMap(({ pages = [] }) => pages);
  for (const page of all.filter(({ body }) => body)) serve(app, services, page);
  app.register(async (scope: App) => {
    // A form here has a button and no fields.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer" }, async () => undefined);
    for (const page of all.filter(({ body }) => !body)) serve(scope, services, page);
  });
}

function serve(app: App, services: Services, page: PageRoute): void {
  const { directory, http } = services;
  const { method, path, tag, summary, description, query, body } = page;
  const params = z.object({ tenant: tenantId, ...page.params?.shape });
  app.route({
    method,
    url: `/pages/:tenant${path}`,
    config: { access: "signed" },
    schema: {
      ...{ tags: [tag], summary, description, params },
      ...(query && { querystring: query }),
      ...(body && { body }),
      response: { 200: body ? JSON_RESPONSE : PAGE_RESPONSE },
    },
    async handler({ params, query, body, headers }, reply) {
      const tenant = await directory.tenant(params.tenant);
      if (!tenant) throw notFound("page");
      if (tenant.suspended) throw new TenantSuspended();
      const signal = disconnected(reply);
      const actAs = async (id: string) => {
        const user = await directory.user(tenant, id);
        return { user, read: readerFor(services, { tenant, user }, signal) };
      };
      const answer = await page.handle({ params, query, body, headers, tenant, http, signal, actAs });
      reply.headers({ ...PAGE_HEADERS, ...answer.headers }).statusCode = answer.status ?? 200;
      return reply.send(answer.body ?? "");
    },
  });
}
