import type { TenantUsage, UsageDimension, UsageRow } from "@arreio/contract";
import { ALERT_KINDS, CALL_STATUSES, STOP_REASONS } from "@arreio/core";

/** Without this mark, Excel reads UTF-8 as its system's code page. */
const BOM = "\ufeff";
/** Where a formula could start: also after a separator, since a spreadsheet that expects the other one ignores quotes. */
const FORMULA = /(^|[,;])(?=[\s"]*[=+\-@＝＋－＠])/g;
/** What a spreadsheet would take for a number, a date or a truth, and so change. Short whole numbers survive. */
const NOT_TEXT = /^(?![1-9]\d{0,10}$)([\d\s.,:/$%()-]*\d[\d\s.,:/$%()-]*(e[+-]?\d+)?|true|false)$/i;

const exact = new Intl.NumberFormat("en", { useGrouping: false, maximumFractionDigits: 12 });

type Row = UsageRow & Partial<TenantUsage>;
type Column = [name: string, read: (row: Row) => number | null | undefined];

const PLAIN = [
  ...["runs", "childRuns", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"],
  ...["cacheHitRate", "costUsd", "unpricedCalls", "toolSuccess", "searches", "retrievalScore"],
] as const;
const FIGURES = [
  ...PLAIN.map((key): Column => [key, (row) => row[key]]),
  ...(["p50", "p95", "p99"] as const).map((key): Column => [`latencyMs.${key}`, (row) => row.latencyMs?.[key]]),
  ...CALL_STATUSES.map((key): Column => [`toolCalls.${key}`, (row) => row.toolCalls[key]]),
  ...STOP_REASONS.map((key): Column => [`stopReasons.${key}`, (row) => row.stopReasons[key] ?? 0]),
  ...ALERT_KINDS.map((key): Column => [`securityEvents.${key}`, (row) => row.securityEvents[key] ?? 0]),
];
const EVALS: Column = ["evalCostUsd", (row) => row.evalCostUsd];

/** It has no row of totals, which a sum of a column would count again. */
export function csvOf(dimensions: (UsageDimension | "tenant")[], rows: Row[], decimal: "point" | "comma"): string {
  const [mark, separator] = decimal === "comma" ? [",", ";"] : [".", ","];
  const number = (value: number | null) => (value === null ? "" : exact.format(value).replace(".", mark));
  const figures = dimensions.includes("tenant") ? [...FIGURES, EVALS] : FIGURES;
  const header = [...dimensions, ...figures.map(([name]) => name)];
  const lines = rows.map((row) => [
    ...dimensions.map((dimension) => (dimension === "day" ? row.day : text(row[dimension] ?? ""))),
    ...figures.map(([, read]) => number(read(row) ?? null)),
  ]);
  return BOM + [header, ...lines].map((fields) => `${fields.join(separator)}\r\n`).join("");
}

/** An apostrophe keeps text as text. One that the text starts with gets another, or "'=a" would be the same as "=a". */
function text(value: string): string {
  const guarded = value.replace(FORMULA, "$1'");
  const needsMark = value.startsWith("'") || NOT_TEXT.test(guarded);
  return `"${needsMark ? "'" : ""}${guarded.replaceAll('"', '""')}"`;
}
