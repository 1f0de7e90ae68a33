import {
  MAX_PAGE_SIZE,
  type TenantUsage,
  USAGE_DIMENSIONS,
  type UsageDimension,
  type UsageFigures,
  type UsageFilter,
  type UsageRow,
} from "@arreio/contract";
import { connect } from "../connect.ts";
import { type Reporting, report } from "../output.ts";
import { table } from "../table.ts";

type Options = Reporting &
  UsageFilter & { groupBy: string; tenants?: boolean; csv?: boolean; decimal?: "point" | "comma" };

const NOTHING = "-";
const whole = (value: number | undefined) => value?.toLocaleString("en") ?? NOTHING;
const percent = (rate: number | null) => (rate === null ? NOTHING : `${(rate * 100).toFixed(1)}%`);
const sum = (counts: Record<string, number>) => Object.values(counts).reduce((a, b) => a + b, 0);

const FIGURES: Record<string, (figures: UsageFigures) => string> = {
  runs: ({ runs }) => whole(runs),
  input: ({ inputTokens }) => whole(inputTokens),
  output: ({ outputTokens }) => whole(outputTokens),
  cached: ({ cacheHitRate }) => percent(cacheHitRate),
  USD: ({ costUsd, unpricedCalls }) => costUsd.toFixed(4) + (unpricedCalls > 0 ? "+" : ""),
  "tools ok": ({ toolSuccess }) => percent(toolSuccess),
  retrieval: ({ retrievalScore }) => retrievalScore?.toFixed(2) ?? NOTHING,
  "p50 ms": ({ latencyMs }) => whole(latencyMs?.p50),
  "p95 ms": ({ latencyMs }) => whole(latencyMs?.p95),
  "p99 ms": ({ latencyMs }) => whole(latencyMs?.p99),
  alerts: ({ securityEvents }) => whole(sum(securityEvents)),
};
const cells = (figures: UsageFigures) => Object.values(FIGURES).map((show) => show(figures));

export function printUsage({ tenants, ...options }: Options): Promise<void> {
  return tenants ? printFleet(options) : printTenant(options);
}

async function printFleet({ json, csv, decimal, groupBy: _, ...filter }: Options): Promise<void> {
  const { operator } = connect("the operator's key");
  if (csv) return write(await operator.usageCsv({ ...filter, decimal }));
  const data: TenantUsage[] = [];
  for await (const row of operator.usage(filter)) data.push(row);
  const rows = data.map((row) => [row.tenant, ...cells(row), row.evalCostUsd.toFixed(4)]);
  report({ json }, { data, nextCursor: null }, []);
  if (!json) console.log(table([["tenant", ...Object.keys(FIGURES), "evals USD"], ...rows], 1).join("\n"));
}

async function write(csv: Blob): Promise<void> {
  process.stdout.write(Buffer.from(await csv.arrayBuffer()));
}

async function printTenant({ json, csv, decimal, groupBy, ...filter }: Options): Promise<void> {
  const { usage } = connect("an admin key");
  // The server refuses what is no dimension.
  const query = { ...filter, groupBy: groupBy.split(",").map((word) => word.trim()) as UsageDimension[] };
  if (csv) return write(await usage.csv({ ...query, decimal }));

  const pages = usage.report({ ...query, limit: MAX_PAGE_SIZE });
  const { totals } = await pages;
  const data: UsageRow[] = [];
  for await (const row of pages) data.push(row);
  if (json) return report({ json }, { data, nextCursor: null, totals }, []);

  const dimensions = USAGE_DIMENSIONS.filter((dimension) => query.groupBy.includes(dimension));
  console.log([...linesOf(dimensions, data, totals), ...notes(totals)].join("\n"));
}

function linesOf(dimensions: UsageDimension[], rows: UsageRow[], totals: UsageFigures): string[] {
  const labels = (row: UsageRow) =>
    dimensions.map((dimension) => row[dimension] ?? (dimension === "user" ? "(erased)" : "(none)"));
  const lines = [[...dimensions, ...Object.keys(FIGURES)], ...rows.map((row) => [...labels(row), ...cells(row)])];
  if (dimensions.length > 0) lines.push([...dimensions.map((_, index) => (index ? "" : "total")), ...cells(totals)]);
  return table(lines, dimensions.length);
}

function notes({ stopReasons, unpricedCalls }: UsageFigures): string[] {
  const reasons = Object.entries(stopReasons)
    .sort(([, a], [, b]) => b - a)
    .map(([reason, runs]) => `${reason} ${whole(runs)}`);
  return [
    ...(reasons.length > 0 ? ["", `Stop reasons: ${reasons.join(", ")}.`] : []),
    ...(unpricedCalls > 0
      ? [`+ The cost leaves out calls of models that have no price: ${whole(unpricedCalls)}.`]
      : []),
  ];
}
