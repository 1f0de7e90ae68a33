import { createdTenant, newTenant, page, pageQuery, tenant, tenantChange, tenantId } from "@arreio/contract";
import { notFound, pageRequest, publicPage, TEXT } from "@arreio/runtime";
import type { TenantRow } from "@arreio/store";
import { v7 } from "uuid";
import { z } from "zod";
import type { Services } from "../../services.ts";
import { mintKey } from "../../tenants/credentials.ts";
import type { App } from "../access.ts";
import { idempotencyKey, onceFor } from "../idempotency.ts";
import { noContent } from "../openapi.ts";

const config = { access: "operator" } as const;
const tags = ["tenants"];
const params = z.object({ id: tenantId });

export function tenantRoutes(app: App, { store, keyring }: Services): void {
  app.post(
    "/tenants",
    { config, schema: { tags, summary: "Create a tenant", body: newTenant, response: { 201: createdTenant } } },
    async (request, reply) => {
      const { id, vars = {} } = request.body;
      const seed = idempotencyKey(request);
      const keyId = v7();
      const minted = mintKey(keyring, id, keyId, seed);
      const firstKeyId = await onceFor(request)(keyId, (receipt) =>
        store.tenants.create(id, vars, { id: keyId, hash: minted.hash }, receipt),
      );
      const { key } = firstKeyId === keyId ? minted : mintKey(keyring, id, firstKeyId, seed);
      return reply.code(201).send({ id, adminKey: key });
    },
  );

  app.get(
    "/tenants",
    { config, schema: { tags, summary: "List tenants", querystring: pageQuery, response: { 200: page(tenant) } } },
    async ({ query }) => publicPage(await store.tenants.list(pageRequest(query, TEXT)), present),
  );

  app.get(
    "/tenants/:id",
    { config, schema: { tags, summary: "Read a tenant", params, response: { 200: tenant } } },
    async ({ params }) => present(await store.tenants.find(params.id)),
  );

  app.patch(
    "/tenants/:id",
    { config, schema: { tags, summary: "Change a tenant", params, body: tenantChange, response: { 200: tenant } } },
    async ({ params, body }) => present(await store.tenants.update(params.id, body)),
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
  return { ...row, createdAt: row.createdAt.toISOString() };
}
