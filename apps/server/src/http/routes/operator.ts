import {
  type FleetUsageFilter,
  fleetUsageExportQuery,
  fleetUsageQuery,
  nameParams,
  page,
  pageQuery,
  resealing,
  secret,
  secretChange,
  type TenantUsage,
  tenantUsage,
} from "@arreio/contract";
import {
  everyRow,
  nextCursorOf,
  notFound,
  type Page,
  type PageRequest,
  pageByName,
  pageRequest,
  publicPage,
  TEXT,
} from "@arreio/runtime";
import { csvOf, readTotals } from "@arreio/usage";
import { resealPage } from "../../fleet/reseal.ts";
import type { Services } from "../../services.ts";
import { TenantUnavailable } from "../../tenants/directory.ts";
import { operatorSecretPlace } from "../../tenants/places.ts";
import type { App } from "../access.ts";
import { noContent } from "../openapi.ts";
import { presentSecret } from "../present.ts";
import { DOWNLOAD_RESPONSE, sendDownload } from "../transfers.ts";

const config = { access: "operator" } as const;
const tags = ["operator"];
const named = { tags, params: nameParams, response: { 204: noContent } };

/** What is the operator's own, or about all tenants at once. */
export function operatorRoutes(app: App, services: Services): void {
  const { store, keyring } = services;

  app.put(
    "/operator/secrets/:name",
    { config, schema: { ...named, summary: "Set a secret that bases can name as operator.NAME", body: secretChange } },
    async ({ params: { name }, body }, reply) => {
      await store.operatorSecrets.put(name, keyring.seal(body.value, operatorSecretPlace(name)));
      return reply.code(204).send();
    },
  );

  app.get(
    "/operator/secrets",
    { config, schema: { tags, summary: "List their names", querystring: pageQuery, response: { 200: page(secret) } } },
    async ({ query }) => {
      const rows = await store.operatorSecrets.list();
      return pageByName(rows.map(presentSecret), query);
    },
  );

  app.delete(
    "/operator/secrets/:name",
    { config, schema: { ...named, summary: "Delete a secret of the operator's" } },
    async ({ params }, reply) => {
      if (!(await store.operatorSecrets.remove(params.name))) throw notFound("secret");
      return reply.code(204).send();
    },
  );

  app.post(
    "/operator/reseal",
    {
      config,
      schema: {
        tags,
        summary: "Encrypt afresh, with the present ARREIO_SECRET_KEY, all that is under a fallback",
        description: "Each request covers a page of tenants. It can be repeated, and stops nothing.",
        querystring: pageQuery,
        response: { 200: resealing },
      },
    },
    async ({ query }) => {
      const { tenants, ...found } = await resealPage(services, pageRequest(query, TEXT));
      return { ...found, nextCursor: nextCursorOf(tenants) };
    },
  );

  app.get(
    "/operator/usage",
    {
      config,
      schema: {
        tags,
        summary: "Report each tenant's usage",
        querystring: fleetUsageQuery,
        response: { 200: page(tenantUsage) },
      },
    },
    async ({ query }) => publicPage(await usageOf(query, pageRequest(query, TEXT))),
  );

  app.get(
    "/operator/usage/export",
    {
      config,
      schema: {
        tags,
        summary: "Export the same as CSV",
        querystring: fleetUsageExportQuery,
        response: { 200: DOWNLOAD_RESPONSE },
      },
    },
    async ({ query }, reply) => {
      const rows: TenantUsage[] = [];
      for await (const row of everyRow((page) => usageOf(query, page))) rows.push(row);
      const content = Buffer.from(csvOf(["tenant"], rows, query.decimal));
      return sendDownload(reply, { name: "usage.csv", type: "text/csv", content });
    },
  );

  /** One tenant at a time, so that a report takes one connection from the runs. */
  async function usageOf(filter: FleetUsageFilter, page: PageRequest): Promise<Page<TenantUsage>> {
    const tenants = await store.tenants.list(page);
    const rows: TenantUsage[] = [];
    for (const tenant of tenants.rows) {
      // A bill that left one out would pass for whole.
      if (tenant.migrationError !== null) throw new TenantUnavailable(`The upgrade of the tenant ${tenant.id} failed.`);
      const totals = await readTotals({ transaction: (work) => store.changes.make(tenant, work) }, filter);
      const evalCostUsd = await store.records(tenant).evalSpending(filter.since, filter.until);
      rows.push({ tenant: tenant.id, ...totals, evalCostUsd });
    }
    return { rows, last: tenants.last };
  }
}
