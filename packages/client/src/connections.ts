import type { Connection } from "@arreio/contract";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

export function connections(transport: () => Transport) {
  return {
    list: (query?: PageQuery & { user?: string }, options?: CallOptions): Listing<Connection> =>
      listing(transport(), "/connections", query, options),
    delete: (id: string, options?: CallOptions) => transport().json<void>("DELETE", path`/connections/${id}`, options),
  };
}
