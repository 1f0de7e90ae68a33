import { page, pageQuery, serviceLevel, usageExportQuery, usageQuery, usageReport } from "@arreio/contract";
import { entriesOf, pageByName, pageRequest, publicPage, Refusal, route, type Transfer } from "@arreio/runtime";
import type { z } from "zod";
import { figuresOf } from "./counts.ts";
import { csvOf } from "./csv.ts";
import { section } from "./levels/section.ts";
import { readLevel } from "./levels/state.ts";
import { dimensionsOf, KEY, readReport } from "./report.ts";

/** An export is made in memory. */
const MAX_EXPORTED_ROWS = 20_000;

const shared = { method: "GET", access: "admin", tag: "Usage" } as const;

export const routes = [
  route({
    ...shared,
    path: "/usage",
    summary: "Report usage",
    description: "Rows are sorted by day, user, agent and model. The totals are those of all pages.",
    query: usageQuery,
    response: usageReport,
    async handle({ tenant, query }) {
      const { totals, ...rows } = await readReport(tenant, query, pageRequest(query, KEY));
      return { ...publicPage(rows), totals: figuresOf(totals) };
    },
  }),

  route<unknown, z.infer<typeof usageExportQuery>, unknown, Transfer>({
    ...shared,
    path: "/usage/export",
    summary: "Export usage as CSV",
    description: `Every row of the same report, up to ${MAX_EXPORTED_ROWS}, safe to open in a spreadsheet.`,
    query: usageExportQuery,
    transfer: { type: "download" },
    async handle({ tenant, query }) {
      const { rows, last } = await readReport(tenant, query, { limit: MAX_EXPORTED_ROWS });
      if (last !== undefined) {
        const detail = `The report has more than ${MAX_EXPORTED_ROWS} rows. Ask for fewer days, or group by less.`;
        throw new Refusal(422, "too_many_rows", detail);
      }
      const content = Buffer.from(csvOf(dimensionsOf(query), rows, query.decimal));
      return { name: "usage.csv", type: "text/csv", content };
    },
  }),

  route({
    ...shared,
    path: "/service-levels",
    summary: "List service levels, with the state of each threshold",
    query: pageQuery,
    response: page(serviceLevel),
    handle({ tenant, query }) {
      const levels = [...entriesOf(tenant.config, section)].map(([name, level]) => ({ name, level }));
      const { data, nextCursor } = pageByName(levels, query);
      return tenant.transaction(async (tx) => ({
        data: await Promise.all(data.map(({ name, level }) => readLevel(tx, name, level, Date.now()))),
        nextCursor,
      }));
    },
  }),
];
