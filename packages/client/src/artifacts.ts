import type { Artifact, ArtifactLink, ArtifactSharing, ArtifactValue } from "@arreio/contract";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

export function artifacts(transport: () => Transport) {
  return {
    list: (query?: PageQuery & { user?: string; session?: string }, options?: CallOptions): Listing<Artifact> =>
      listing(transport(), "/artifacts", query, options),
    get: (id: string, options?: CallOptions) => transport().json<Artifact>("GET", path`/artifacts/${id}`, options),
    /** Replaces whom it is shared with. */
    share: (id: string, body: Partial<ArtifactSharing>, options?: CallOptions) =>
      transport().json<Artifact>("PUT", path`/artifacts/${id}/sharing`, { ...options, body }),
    /** Whoever holds the link runs the artifact's queries as this client's user, until it expires. */
    link: (id: string, body: { ttl?: string } = {}, options?: CallOptions) =>
      transport().json<ArtifactLink>("POST", path`/artifacts/${id}/links`, { ...options, body }),
    query: (id: string, name: string, params?: Record<string, ArtifactValue>, options?: CallOptions) =>
      transport().json<{ result: unknown }>("POST", path`/artifacts/${id}/queries/${name}`, {
        ...options,
        body: { params },
      }),
    delete: (id: string, options?: CallOptions) => transport().json<void>("DELETE", path`/artifacts/${id}`, options),
  };
}
