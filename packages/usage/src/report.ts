import {
  USAGE_DIMENSIONS,
  type UsageDimension,
  type UsageFigures,
  type UsageFilter,
  type UsageRow,
} from "@arreio/contract";
import { badCursor, type Page, type PageRequest, pageOf, type TenantAccess } from "@arreio/runtime";
import { type Counts, figuresOf } from "./counts.ts";
import { NO_JIT, NONE, sumOf } from "./table.ts";

const COLUMNS = { day: "period", user: "user_id", agent: "agent", model: "model" };
/** A page's key is its last row's dimensions, none of which can hold a control character. */
const PARTING = "\n";
export const KEY = /^[\P{Cc}\n]*$/u;

/** `key` has a value for each dimension. */
type Group = { key: string[]; counts: Counts };

export function dimensionsOf({ groupBy = "" }: UsageFilter): UsageDimension[] {
  return USAGE_DIMENSIONS.filter((dimension) => groupBy.split(",").includes(dimension));
}

/** One statement, so that the rows and the totals are of the same moment. */
export async function readReport(
  tenant: Pick<TenantAccess, "transaction">,
  filter: UsageFilter,
  page: PageRequest,
): Promise<Page<UsageRow> & { totals: Counts }> {
  const dimensions = dimensionsOf(filter);
  const params: unknown[] = [];
  const param = (value: unknown) => `$${params.push(value)}`;
  const { since, until, user, agent, model } = filter;
  const tests = { "period >=": since, "period <": until, "user_id =": user, "agent =": agent, "model =": model };
  const conditions = Object.entries(tests).flatMap(([test, value]) => (value ? `and ${test} ${param(value)}` : []));
  const matching = (byUser: boolean) => `usage where scope = '${byUser ? "user" : "tenant"}' ${conditions.join(" ")}`;

  const after = page.after?.split(PARTING);
  if (after && after.length !== dimensions.length + 1) throw badCursor();
  const columns = dimensions.map((dimension) => COLUMNS[dimension]).join(", ");
  const onPage = after && columns ? `and (${columns}) > (${after.slice(0, -1).map(param).join(", ")})` : "";
  const everything = sumOf(matching(user !== undefined));
  // Only the page's groups are summed, and an index gives them in order. If they are all, they also give the totals.
  const grouped = `
    with page as materialized (
      select array[${columns}] as key, ${sumOf("unnest(parts) counts")} as counts from (
        select ${columns}, array_agg(counts) as parts from ${matching(user !== undefined || dimensions.includes("user"))}
        ${onPage} group by ${columns} order by ${columns} limit ${page.limit + 1}) groups)
    select json_agg(page order by key) as groups,
      case when ${!after} and count(*) <= ${page.limit} then ${sumOf("page")} else ${everything} end as totals
    from page`;
  const text = columns ? grouped : `select ${everything} as totals`;

  const [found] = await tenant.transaction((tx) => {
    tx.query(NO_JIT);
    return tx.query<{ totals: Counts; groups?: Group[] | null }>(text, params);
  });
  const totals = found?.totals ?? {};
  const all = columns ? (found?.groups ?? []) : [{ key: [], counts: totals }];
  // The last parting keeps a key whose only value is NONE from being empty.
  const { rows, last } = pageOf(all, page, ({ key }) => key.join(PARTING) + PARTING);
  return { rows: rows.map((group) => rowOf(dimensions, group)), last, totals };
}

function rowOf(dimensions: UsageDimension[], { key, counts }: Group): UsageRow {
  const named = dimensions.map((dimension, index) => [dimension, key[index] === NONE ? null : key[index]]);
  return { ...Object.fromEntries(named), ...figuresOf(counts) };
}

export async function readTotals(
  tenant: Pick<TenantAccess, "transaction">,
  filter: UsageFilter,
): Promise<UsageFigures> {
  return figuresOf((await readReport(tenant, filter, { limit: 1 })).totals);
}
