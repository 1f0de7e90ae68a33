import {
  actionMap,
  appliedConfig,
  configVersion,
  MAX_CONFIG_BYTES,
  page,
  pageQuery,
  config as storedConfig,
} from "@arreio/contract";
import { NUMBER, notFound, pageRequest, publicPage } from "@arreio/runtime";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import { actionMapOf } from "../../config/map.ts";
import { checkOwn, putOwn } from "../../fleet/revise.ts";
import type { Services } from "../../services.ts";
import type { App, Caller } from "../access.ts";
import { DOCUMENT_SCHEMA, documentIn, matcher, takingDocuments } from "../documents.ts";
import { noContent } from "../openapi.ts";

const config = { access: "admin" } as const;
const tags = ["config"];

export function configRoutes(app: App, services: Services): void {
  const { store, directory } = services;

  takingDocuments(app, (scope) => {
    const schema = {
      tags,
      summary: "Apply a config",
      description: "Takes JSON or YAML, and honours If-Match. An unchanged document keeps its version.",
      ...DOCUMENT_SCHEMA,
      response: { 200: appliedConfig },
    };
    scope.put("/config", { config, schema, bodyLimit: MAX_CONFIG_BYTES }, async ({ caller, body, headers }, reply) => {
      const version = await putOwn(services, caller, documentIn(body), matcher(headers["if-match"]));
      return reply.header("etag", `"${version}"`).send({ version });
    });

    const checking = {
      tags,
      summary: "Check a config without applying it",
      description: "Refuses just what PUT /config would.",
      ...DOCUMENT_SCHEMA,
      response: { 204: noContent },
    };
    scope.post("/config/check", { config, schema: checking, bodyLimit: MAX_CONFIG_BYTES }, async (request, reply) => {
      await checkOwn(services, request.caller, documentIn(request.body));
      return reply.code(204).send();
    });
  });

  async function read({ tenant }: Caller, version: number, reply: FastifyReply) {
    const row = await store.records(tenant).config(version);
    if (!row) throw notFound("config");
    reply.header("etag", `"${version}"`);
    const { document, extension, createdBy, createdAt } = row;
    const written = extension
      ? { config: extension.own, base: extension.base, resolved: document }
      : { config: document };
    return { version, ...written, createdBy, createdAt: createdAt.toISOString() };
  }

  app.get(
    "/config",
    { config, schema: { tags, summary: "Read the present config", response: { 200: storedConfig } } },
    ({ caller }, reply) => read(caller, caller.tenant.config.version, reply),
  );

  app.get(
    "/config/map",
    {
      config,
      schema: {
        tags,
        summary: "List every action that a config can cause",
        querystring: z.object({
          version: z.string().regex(NUMBER).describe("The present one, if left out.").optional(),
        }),
        response: { 200: actionMap },
      },
    },
    async ({ caller: { tenant }, query }) => {
      const version = Number(query.version ?? tenant.config.version);
      const row = await store.records(tenant).config(version);
      if (!row) throw notFound("config");
      return actionMapOf(await directory.config(tenant, version), row.document);
    },
  );

  app.get(
    "/config/versions",
    {
      config,
      schema: {
        tags,
        summary: "List versions, newest first",
        querystring: pageQuery,
        response: { 200: page(configVersion) },
      },
    },
    async ({ caller, query }) =>
      publicPage(await store.records(caller.tenant).configVersions(pageRequest(query, NUMBER)), (row) => ({
        ...row,
        createdAt: row.createdAt.toISOString(),
      })),
  );

  const params = z.object({ version: z.string().regex(NUMBER) });
  app.get(
    "/config/versions/:version",
    { config, schema: { tags, summary: "Read a version", params, response: { 200: storedConfig } } },
    ({ caller, params }, reply) => read(caller, Number(params.version), reply),
  );
}
