import {
  base,
  baseHead,
  basePreview,
  basePreviewRequest,
  MAX_CONFIG_BYTES,
  nameParams,
  page,
  pageQuery,
  rebased,
  rebase as rebaseRequest,
  storedBase,
} from "@arreio/contract";
import { OPERATOR_SECRET, operatorSecretsIn } from "@arreio/core";
import { invalidField, NUMBER, notFound, pageRequest, publicPage, Refusal, TEXT } from "@arreio/runtime";
import type { BaseHead } from "@arreio/store";
import { z } from "zod";
import { asDocument } from "../../config/document.ts";
import { checkBase, refuse } from "../../fleet/drafts.ts";
import { preview, rebase } from "../../fleet/revise.ts";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { DOCUMENT_SCHEMA, documentIn, matcher, takingDocuments } from "../documents.ts";
import { namedTenant, tenantParams } from "../named-tenant.ts";
import { noContent } from "../openapi.ts";

const config = { access: "operator" } as const;
const tags = ["bases"];
const params = nameParams;

const present = (row: BaseHead) => ({ ...row, createdAt: row.createdAt.toISOString() });

export function baseRoutes(app: App, services: Services): void {
  const { store } = services;

  takingDocuments(app, (scope) => {
    const schema = {
      tags,
      summary: "Store a version of a base",
      description: "Takes JSON or YAML, and honours If-Match. It moves no tenant, but new ones start on it.",
      params,
      querystring: z.strictObject({ dryRun: z.enum(["true", "false"]).describe("Only check it.").optional() }),
      ...DOCUMENT_SCHEMA,
      response: { 200: storedBase },
    };
    scope.put("/bases/:name", { config, schema, bodyLimit: MAX_CONFIG_BYTES }, async (request, reply) => {
      const { name } = request.params;
      const document = documentIn(request.body);
      checkBase(services, document);
      const known = (await store.operatorSecrets.list()).map((secret) => OPERATOR_SECRET + secret.name);
      const unset = operatorSecretsIn(document.value).filter((secret) => !known.includes(secret.name));
      refuse(
        unset.map(({ path }) => ({ path, message: "is not set: put it under /operator/secrets first" })),
        document,
      );

      if (request.query.dryRun === "true") return { version: (await store.bases.find(name))?.version ?? 0 };
      const version = await store.bases.put(name, document.value, matcher(request.headers["if-match"]));
      return reply.header("etag", `"${version}"`).send({ version });
    });
  });

  async function read(name: string, version?: number) {
    const row = await store.bases.find(name, version);
    if (!row) throw notFound("base");
    return { name, version: row.version, config: row.document, createdAt: row.createdAt.toISOString() };
  }

  const listing = { tags, querystring: pageQuery, response: { 200: page(baseHead) } };
  app.get("/bases", { config, schema: { ...listing, summary: "List bases" } }, async ({ query }) =>
    publicPage(await store.bases.list(pageRequest(query, TEXT)), present),
  );

  app.get(
    "/bases/:name",
    { config, schema: { tags, summary: "Read a base's newest version", params, response: { 200: base } } },
    ({ params }) => read(params.name),
  );

  app.get(
    "/bases/:name/versions",
    { config, schema: { ...listing, summary: "List a base's versions, newest first", params } },
    async ({ params, query }) =>
      publicPage(await store.bases.versions(params.name, pageRequest(query, NUMBER)), present),
  );

  const versionParams = params.extend({ version: z.string().regex(NUMBER) });
  app.get(
    "/bases/:name/versions/:version",
    { config, schema: { tags, summary: "Read a version of a base", params: versionParams, response: { 200: base } } },
    ({ params }) => read(params.name, Number(params.version)),
  );

  app.delete(
    "/bases/:name",
    { config, schema: { tags, summary: "Delete a base that no tenant is on", params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      const outcome = await store.bases.remove(params.name);
      if (outcome === "missing") throw notFound("base");
      if (outcome === "used") throw new Refusal(409, "base_in_use", "Some tenants are on this base.");
      return reply.code(204).send();
    },
  );

  app.put(
    "/tenants/:id/base",
    {
      config,
      schema: {
        tags,
        summary: "Put a tenant on a version of a base",
        description: "Its own overrides stay as they are. If they clash with that version, nothing changes.",
        params: tenantParams,
        body: rebaseRequest,
        response: { 200: rebased },
      },
    },
    async ({ params, body }) => {
      const tenant = await namedTenant(services, params.id);
      const { name, version, asOf } = body;
      const found = asOf
        ? (await store.records(tenant).config(asOf))?.extension?.base
        : await store.bases.find(name, version);
      if (found?.name !== name)
        throw invalidField(asOf ? "asOf" : version ? "version" : "name", "leads to no such base");
      return rebase(services, tenant, found);
    },
  );

  app.post(
    "/tenants/:id/base/preview",
    {
      config,
      schema: {
        tags,
        summary: "See what a base would make of a tenant's config",
        description: "It changes nothing, and refuses what putting the tenant on that base would.",
        params: tenantParams,
        body: basePreviewRequest,
        response: { 200: basePreview },
      },
    },
    async ({ params, body }) =>
      preview(services, await namedTenant(services, params.id), {
        name: body.name,
        version: 0,
        document: asDocument(body.config).value,
      }),
  );
}
