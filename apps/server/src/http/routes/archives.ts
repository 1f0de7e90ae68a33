import { PassThrough, type Readable } from "node:stream";
import { invalidField } from "@arreio/runtime";
import { BadArchive } from "@arreio/store";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import { exportTenant, importTenant } from "../../fleet/archive.ts";
import type { Services } from "../../services.ts";
import { MIN_KEY_CHARS } from "../../settings.ts";
import { type App, header } from "../access.ts";
import { namedTenant, tenantParams } from "../named-tenant.ts";
import { DOWNLOAD_RESPONSE } from "../transfers.ts";

const config = { access: "operator" } as const;
const tags = ["tenants"];
const GZIP = "application/gzip";
const TRANSFER_KEY = `Arreio-Transfer-Key, ${MIN_KEY_CHARS} or more random characters, guards the secrets in the archive.`;

export function archiveRoutes(app: App, services: Services): void {
  app.get(
    "/tenants/:id/export",
    {
      config,
      schema: {
        tags,
        summary: "Export a suspended tenant, with its waiting runs",
        description: `The header ${TRANSFER_KEY}`,
        params: tenantParams,
        response: { 200: DOWNLOAD_RESPONSE },
      },
    },
    async (request, reply) => {
      const key = transferKey(request);
      const tenant = await namedTenant(services, request.params.id);
      const archive = await exportTenant(services, tenant, key);
      const headers = { "content-type": GZIP, "content-disposition": `attachment; filename="${tenant.id}.arreio.gz"` };
      return reply.headers({ ...headers, "cache-control": "no-store" }).send(archive as never);
    },
  );

  app.register(async (scope: App) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", async (_request: unknown, body: Readable) => body);
    const schema = {
      tags,
      summary: "Import a tenant, which arrives suspended",
      description: `The body is an export. The header ${TRANSFER_KEY}`,
      consumes: [GZIP],
      documentedBody: z.string().meta({ format: "binary" }),
      response: { 201: z.object({ id: z.string() }) },
    };
    scope.post("/tenants/import", { config, schema }, async (request, reply) => {
      const key = transferKey(request);
      const body = request.body as Readable | undefined;
      if (!body) throw new BadArchive("The request has no body.");
      // A fault in the archive must not close the connection, or its sender would never learn of it.
      const archive = new PassThrough();
      body.on("error", (error) => archive.destroy(error)).pipe(archive);
      const id = await importTenant(services, archive, key).finally(() => body.unpipe().resume());
      return reply.code(201).send({ id });
    });
  });
}

function transferKey(request: FastifyRequest): string {
  const key = header(request, "arreio-transfer-key") ?? "";
  if (key.length >= MIN_KEY_CHARS) return key;
  throw invalidField(
    "Arreio-Transfer-Key",
    `must be at least ${MIN_KEY_CHARS} random characters (openssl rand -hex 32)`,
  );
}
