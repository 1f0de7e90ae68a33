import type { Delivery, DeliveryQuery } from "@arreio/contract";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import { type CallOptions, path, type Transport } from "./transport.ts";

export function deliveries(transport: () => Transport) {
  return {
    list: (query?: PageQuery & Omit<DeliveryQuery, keyof PageQuery>, options?: CallOptions): Listing<Delivery> =>
      listing(transport(), "/deliveries", query, options),
    retry: (id: string, options?: CallOptions) =>
      transport().json<Delivery>("POST", path`/deliveries/${id}/retry`, options),
  };
}
