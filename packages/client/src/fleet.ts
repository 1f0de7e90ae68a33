import type * as api from "@arreio/contract";
import { type ApplyOptions, documentRequest } from "./documents.ts";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import { type CallOptions, type PostOptions, path, type Transport } from "./transport.ts";

const TRANSFER_KEY = "arreio-transfer-key";

export function tenants(transport: () => Transport) {
  return {
    create: (body: api.NewTenant, options?: PostOptions) =>
      transport().json<api.CreatedTenant>("POST", "/tenants", { ...options, body }),
    list: (query?: PageQuery & { base?: string }, options?: CallOptions): Listing<api.Tenant> =>
      listing(transport(), "/tenants", query, options),
    get: (id: string, options?: CallOptions) => transport().json<api.Tenant>("GET", path`/tenants/${id}`, options),
    update: (id: string, body: api.TenantChange, options?: CallOptions) =>
      transport().json<api.Tenant>("PATCH", path`/tenants/${id}`, { ...options, body }),
    delete: (id: string, options?: CallOptions) => transport().json<void>("DELETE", path`/tenants/${id}`, options),
    /** Revokes every earlier admin key. */
    reissueKey: (id: string, options?: PostOptions) =>
      transport().json<api.CreatedTenant>("POST", path`/tenants/${id}/admin-key`, options),
    /** Puts a tenant on a version of a base. Its own overrides stay. */
    rebase: (id: string, body: api.Rebase, options?: CallOptions) =>
      transport().json<api.Rebased>("PUT", path`/tenants/${id}/base`, { ...options, body }),
    preview: (id: string, body: api.BasePreviewRequest, options?: CallOptions) =>
      transport().json<api.BasePreview>("POST", path`/tenants/${id}/base/preview`, { ...options, body }),
    /** The response's body is the archive, which may be large. */
    export: (id: string, transferKey: string, options?: CallOptions) =>
      transport().send("GET", path`/tenants/${id}/export`, { ...options, headers: { [TRANSFER_KEY]: transferKey } }),
    import: (archive: Blob, transferKey: string, options?: CallOptions) =>
      transport().json<{ id: string }>("POST", "/tenants/import", {
        ...options,
        body: archive,
        headers: { "content-type": "application/gzip", [TRANSFER_KEY]: transferKey },
      }),
  };
}

export function bases(transport: () => Transport) {
  return {
    /** Stores a version, or with `dryRun` only checks it. It moves no tenant. */
    put: (name: string, body: object | string, options: ApplyOptions & { dryRun?: boolean } = {}) =>
      transport().json<api.AppliedConfig>("PUT", path`/bases/${name}`, {
        ...documentRequest(body, options),
        query: { dryRun: options.dryRun ? "true" : undefined },
      }),
    list: (query?: PageQuery, options?: CallOptions): Listing<api.BaseHead> =>
      listing(transport(), "/bases", query, options),
    get: (name: string, options?: CallOptions) => transport().json<api.Base>("GET", path`/bases/${name}`, options),
    versions: (name: string, query?: PageQuery, options?: CallOptions): Listing<api.BaseHead> =>
      listing(transport(), path`/bases/${name}/versions`, query, options),
    version: (name: string, version: number, options?: CallOptions) =>
      transport().json<api.Base>("GET", path`/bases/${name}/versions/${version}`, options),
    delete: (name: string, options?: CallOptions) => transport().json<void>("DELETE", path`/bases/${name}`, options),
  };
}

export function operator(transport: () => Transport) {
  return {
    /** Bases name it as `operator.NAME`. */
    setSecret: (name: string, value: string, options?: CallOptions) =>
      transport().json<void>("PUT", path`/operator/secrets/${name}`, { ...options, body: { value } }),
    secrets: (query?: PageQuery, options?: CallOptions): Listing<api.Secret> =>
      listing(transport(), "/operator/secrets", query, options),
    deleteSecret: (name: string, options?: CallOptions) =>
      transport().json<void>("DELETE", path`/operator/secrets/${name}`, options),
    /** One row for each tenant. */
    usage: (query?: api.FleetUsageFilter & PageQuery, options?: CallOptions): Listing<api.TenantUsage> =>
      listing(transport(), "/operator/usage", query, options),
    usageCsv: (query?: api.FleetUsageFilter & { decimal?: "point" | "comma" }, options?: CallOptions) =>
      transport().blob("/operator/usage/export", { ...options, query }),
    /** One page of tenants. Pass its `nextCursor` as `cursor` for the next. */
    reseal: (query?: PageQuery, options?: CallOptions) =>
      transport().json<api.Resealing>("POST", "/operator/reseal", { ...options, query }),
  };
}
