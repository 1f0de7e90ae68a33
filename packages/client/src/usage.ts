import type { ServiceLevel, UsageDimension, UsageFilter, UsageReport, UsageRow } from "@arreio/contract";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import type { CallOptions, Transport } from "./transport.ts";

type Filter = Omit<UsageFilter, "groupBy"> & { groupBy?: readonly UsageDimension[] };

const flat = <Query extends Filter>({ groupBy, ...rest }: Query) => ({ ...rest, groupBy: groupBy?.join(",") });

export function usage(transport: () => Transport) {
  return {
    /** `await` gives one page with the totals of all, and `for await` gives every row. */
    report: (query: Filter & PageQuery = {}, options?: CallOptions) =>
      listing<UsageRow>(transport(), "/usage", flat(query), options) as Promise<UsageReport> & AsyncIterable<UsageRow>,
    /** Save it as bytes: `text()` drops the mark by which Excel knows UTF-8. */
    csv: (query: Filter & { decimal?: "point" | "comma" } = {}, options?: CallOptions) =>
      transport().blob("/usage/export", { ...options, query: flat(query) }),
    serviceLevels: (query?: PageQuery, options?: CallOptions): Listing<ServiceLevel> =>
      listing(transport(), "/service-levels", query, options),
  };
}
