import { SERVICE_METRICS } from "@arreio/contract";
import { canonicalJson, dangling, durationMs } from "@arreio/core";
import { entriesOf, type Section, type TaskHost, type TenantTransaction } from "@arreio/runtime";
import { minuteOf } from "../counts.ts";
import { type Level, SERVICE_LEVELS, schema } from "./schema.ts";
import { judge, readLevel } from "./state.ts";

/** Checks come this often in a window, within these bounds. */
const CHECKS_PER_WINDOW = 60;
const MIN_INTERVAL_MS = durationMs("10s");
const MAX_INTERVAL_MS = durationMs("5m");

/** A tenant's checks take turns, so that a task which comes twice finds what the first has done. */
const LOCK = "select pg_advisory_xact_lock(hashtextextended(current_user || ':service-levels', 0))";
const SET_STATUS = `
  insert into service_levels (name, metric, status, since) values ($1, $2, $3, now())
  on conflict (name, metric) do update set status = excluded.status, since = excluded.since`;
const FORGET_STATES = "delete from service_levels where name = $1 and metric <> all($2)";
const FORGET_MINUTES = `
  delete from usage where ctid = any(array(
    select ctid from usage where scope = 'recent' and ($1::text is null or period < $1) for update skip locked))`;

/** One link of a level's chain of tasks: each checks, and leaves the next. */
type Check = { at: number };
type Host = TaskHost<Level, Check>;

export const section: Section<Level, Check> = {
  key: SERVICE_LEVELS,
  per: "name",
  schema,

  problems: ({ agent }, { agents }) => dangling(["agent"], agent ?? [], "agent", Object.keys(agents)),

  applied(level, before, now) {
    const isNew = canonicalJson(level) !== canonicalJson(before ?? null);
    return { events: ["commit"], tasks: isNew ? [{ data: { at: now } }] : [] };
  },

  async work({ name, data }, host) {
    const { tenant, entry: level, clock } = host;
    await tenant.transaction(async (tx) => {
      await tx.query(LOCK);
      forget(tx, name, host);
      if (level && !tenant.suspended) await check(tx, name, level, host);
    });
    if (!level) return;

    const share = Math.round(level.window / CHECKS_PER_WINDOW);
    const interval = Math.max(MIN_INTERVAL_MS, Math.min(MAX_INTERVAL_MS, share));
    // Every chain picks the same next time, and the key then makes them one. A task can be let out before its time.
    const at = (Math.floor(Math.max(data.at, clock.now()) / interval) + 1) * interval;
    await host.enqueue({ data: { at }, due: at, key: `${at}` });
  },
};

/** A change of status commits with its alert, which is so raised exactly once. */
async function check(tx: TenantTransaction, name: string, level: Level, { clock, announce }: Host): Promise<void> {
  const { agent, windowMs, minSample, thresholds } = await readLevel(tx, name, level, clock.now());
  for (const before of thresholds) {
    const { metric, threshold, value, sample } = before;
    const status = judge(before, minSample);
    if (status === before.status) continue;
    tx.query(SET_STATUS, [name, metric, status]);
    const detail = { agent, metric, threshold, value, sample, windowMs };
    if (status === "breached") await announce(tx, "serviceLevel.breached", detail);
    else if (before.status === "breached") await announce(tx, "serviceLevel.recovered", detail);
  }
}

/** Deletes the states of thresholds that were removed, and the minutes that no window reaches. */
function forget(tx: TenantTransaction, name: string, { tenant, entry, clock }: Host): void {
  tx.query(FORGET_STATES, [name, SERVICE_METRICS.filter((metric) => entry?.[metric] !== undefined)]);
  const windows = [...entriesOf(tenant.config, section).values()].map(({ window }) => window);
  tx.query(FORGET_MINUTES, [windows.length > 0 ? minuteOf(clock.now() - Math.max(...windows)) : null]);
}
