import { createdTenant, newTenant, page, pageQuery, tenant, tenantChange } from "@arreio/contract";
import { name } from "@arreio/core";
import { invalidField, notFound, pageRequest, publicPage, TEXT } from "@arreio/runtime";
import type { TenantRow } from "@arreio/store";
import { draftOn, rebase } from "../../fleet/revise.ts";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { mintOnce } from "../minting.ts";
import { namedTenant, tenantParams } from "../named-tenant.ts";
import { noContent } from "../openapi.ts";

const config = { access: "operator" } as const;
const tags = ["tenants"];
const params = tenantParams;

export function tenantRoutes(app: App, services: Services): void {
  const { store, keyring, directory } = services;

  app.post(
    "/tenants",
    { config, schema: { tags, summary: "Create a tenant", body: newTenant, response: { 201: createdTenant } } },
    async (request, reply) => {
      const { id, vars = {}, limits: caps, base: wanted } = request.body;
      const base = wanted === undefined ? undefined : await store.bases.find(wanted);
      if (wanted !== undefined && !base) throw invalidField("base", "names no base of this server");
      if (base) draftOn(services, vars, undefined, base);

      const { key } = await mintOnce(request, keyring, id, (minted, receipt) =>
        store.tenants.create({ id, vars, caps }, minted, receipt),
      );
      // A commit of its own, which a repeat of the request makes up for if it was missed.
      const created = base && (await directory.tenant(id));
      if (base && created?.config.version === 0) await rebase(services, created, base);
      return reply.code(201).send({ id, adminKey: key });
    },
  );

  const querystring = pageQuery.extend({ base: name.describe("Only those that are on this base.").optional() });
  app.get(
    "/tenants",
    { config, schema: { tags, summary: "List tenants", querystring, response: { 200: page(tenant) } } },
    async ({ query }) => publicPage(await store.tenants.list(pageRequest(query, TEXT), query.base), present),
  );

  app.post(
    "/tenants/:id/admin-key",
    {
      config,
      schema: {
        tags,
        summary: "Reissue a tenant's admin key",
        description: "Every earlier admin key is revoked. Service keys and tokens stay as they are.",
        params,
        response: { 201: createdTenant },
      },
    },
    async (request, reply) => {
      const found = await namedTenant(services, request.params.id);
      const { key } = await mintOnce(request, keyring, found.id, (minted, receipt) =>
        store.admin(found, "operator").reissueKey(minted, receipt),
      );
      return reply.code(201).send({ id: found.id, adminKey: key });
    },
  );

  app.get(
    "/tenants/:id",
    { config, schema: { tags, summary: "Read a tenant", params, response: { 200: tenant } } },
    async ({ params }) => present(await store.tenants.find(params.id)),
  );

  app.patch(
    "/tenants/:id",
    { config, schema: { tags, summary: "Change a tenant", params, body: tenantChange, response: { 200: tenant } } },
    async ({ params, body: { limits, ...change } }) =>
      present(await store.tenants.update(params.id, { ...change, caps: limits })),
  );

  app.delete(
    "/tenants/:id",
    { config, schema: { tags, summary: "Delete a tenant and all its data", params, response: { 204: noContent } } },
    async ({ params }, reply) => {
      if (!(await store.tenants.remove(params.id))) throw notFound("tenant");
      return reply.code(204).send();
    },
  );
}

function present(row: TenantRow | undefined) {
  if (!row) throw notFound("tenant");
  const base = row.base === null ? null : { name: row.base, version: row.baseVersion ?? 0 };
  return { ...row, limits: row.caps, base, createdAt: row.createdAt.toISOString() };
}
