import type { Run, RunFilter } from "@arreio/client";
import { connect } from "../connect.ts";
import { type Reporting, report } from "../output.ts";
import { table } from "../table.ts";
import { duration, quoted, time, usd } from "../words.ts";

const MAX_PAGE = 100;
const MAX_OUTPUT_CHARS = 50;

export async function listRuns({ json, limit, ...filter }: Reporting & RunFilter & { limit: number }): Promise<void> {
  const { runs } = connect("a tenant's key or a user's token");
  const data: Run[] = [];
  let cursor: string | undefined;
  do {
    const page = await runs.list({ ...filter, cursor, limit: Math.min(MAX_PAGE, limit - data.length) });
    data.push(...page.data);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && data.length < limit);

  if (!json && data.length === 0) return console.error("No runs match.");
  const head = ["RUN", "ARRIVED", "AGENT", "USER", "KIND", "OUTCOME", "TOOK", "COST", "OUTPUT"];
  report({ json }, { data, nextCursor: cursor ?? null }, table([head, ...data.map(rowOf)]));
  if (!json && cursor) console.error(`These are the newest ${limit}. Raise --limit for more.`);
}

function rowOf({ id, createdAt, endedAt, agent, user, kind, status, stopReason, costUsd, output }: Run): string[] {
  const took = endedAt ? duration(Math.max(0, Date.parse(endedAt) - Date.parse(createdAt))) : "";
  const said = output ? quoted(output, MAX_OUTPUT_CHARS) : "";
  return [id, time(createdAt), agent, user, kind, stopReason ?? status, took, usd(costUsd), said];
}
