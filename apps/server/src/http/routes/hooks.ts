import { tenantId } from "@arreio/contract";
import { name } from "@arreio/core";
import { notFound, systemClock } from "@arreio/runtime";
import { z } from "zod";
import { channels } from "../../capabilities.ts";
import type { Services } from "../../services.ts";
import { TenantSuspended } from "../../tenants/directory.ts";
import type { App } from "../access.ts";

/** A handshake's answer repeats what the request said, so no browser may take it for a page. */
const HEADERS = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
const SUMMARIES = { GET: "Answer a channel's handshake", POST: "Receive a channel's events" } as const;

/** Where the vendors of channels call. */
export function hookRoutes(app: App, { directory }: Services): void {
  app.register(async (scope: App) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer" }, async (_request: unknown, bytes: Buffer) => bytes);

    for (const method of ["GET", "POST"] as const) {
      scope.route({
        method,
        url: "/hooks/:tenant/:channel",
        config: { access: "signed" },
        schema: {
          tags: ["channels"],
          summary: SUMMARIES[method],
          description: "The vendor's signature or verify token takes the place of a key.",
          params: z.object({ tenant: tenantId, channel: name }),
          response: { 200: { content: { "text/plain": { schema: z.string() } } } },
        },
        async handler({ params, headers, url, body = Buffer.alloc(0) }, reply) {
          const tenant = await directory.tenant(params.tenant);
          if (!tenant) throw notFound("channel");
          if (tenant.suspended) throw new TenantSuspended();
          const query = new URLSearchParams(/\?.*/.exec(url)?.[0]);
          const request = { method, headers, query, body: body as Buffer };
          const answer = await channels.hook(tenant, params.channel, request, systemClock);
          reply.headers({ ...HEADERS, ...answer.headers }).statusCode = answer.status ?? 200;
          return reply.send(answer.body ?? "");
        },
      });
    }
  });
}
