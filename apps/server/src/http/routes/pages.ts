import { tenantId } from "@arreio/contract";
import { notFound, type PageRoute } from "@arreio/runtime";
import { z } from "zod";
import { capabilities } from "../../capabilities.ts";
import type { Services } from "../../services.ts";
import { TenantSuspended } from "../../tenants/directory.ts";
import type { App } from "../access.ts";
import { disconnected } from "../sse.ts";

const PAGE_HEADERS = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": "default-src 'none'; base-uri 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  // Its address is its credential.
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
const PAGE_RESPONSE = { content: { "text/html": { schema: z.string() } } };

/** Serves what the capabilities show to browsers. */
export function pageRoutes(app: App, services: Services): void {
  app.register(async (scope: App) => {
    // A form here has a button and no fields.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer" }, async () => undefined);
    for (const page of capabilities.flatMap(({ pages = [] }) => pages)) serve(scope, services, page);
  });
}

function serve(app: App, { directory, http }: Services, page: PageRoute): void {
  const { method, path, tag, summary, description, query } = page;
  const params = z.object({ tenant: tenantId, ...page.params?.shape });
  app.route({
    method,
    url: `/pages/:tenant${path}`,
    config: { access: "signed" },
    schema: {
      ...{ tags: [tag], summary, description, params },
      ...(query && { querystring: query }),
      response: { 200: PAGE_RESPONSE },
    },
    async handler({ params, query, headers }, reply) {
      const tenant = await directory.tenant(params.tenant);
      if (!tenant) throw notFound("page");
      if (tenant.suspended) throw new TenantSuspended();
      const answer = await page.handle({ params, query, headers, tenant, http, signal: disconnected(reply) });
      reply.headers({ ...PAGE_HEADERS, ...answer.headers }).statusCode = answer.status ?? 200;
      return reply.send(answer.body ?? "");
    },
  });
}
