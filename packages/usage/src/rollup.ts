import type { Run } from "@arreio/core";
import type { Commit, Rollup } from "@arreio/runtime";
import { type Counter, type Counts, decimal, minuteOf } from "./counts.ts";
import { SERVICE_LEVELS } from "./levels/schema.ts";
import { outcomeOf, spendingOf } from "./measure.ts";
import { NONE, OR_ADD } from "./table.ts";

/** More than Postgres has connections. */
const LANES = 32_767;
/** A key must fit in an index. */
const MAX_MODEL_CHARS = 200;

/**
 * Takes the lowest lane that no other commit of the tenant holds. So no commit ever waits for these rows, and a quiet
 * tenant has only one of each.
 */
const FREE_LANE = `
  select lane from (select generate_series(0, ${LANES}) as lane) lanes
  where pg_try_advisory_xact_lock(hashtextextended(current_user || ':usage', lane)) limit 1`;
const ADD = `
  insert into usage (scope, period, user_id, agent, model, lane, counts)
  select r ->> 0, r ->> 1, r ->> 2, r ->> 3, r ->> 4, (${FREE_LANE}), r -> 5
  from jsonb_array_elements($1::text::jsonb) r ${OR_ADD}`;

type Key = [scope: string, period: string, user: string, agent: string, model: string];

/** One statement for a commit that has something to count, and none for any other. */
export const rollup: Rollup = async (tx, commit) => {
  const keepsRecent = commit.watchers.includes(SERVICE_LEVELS);
  const rows = new Rows();
  const count = (at: number, { user, agent }: Run, model: string, counts: Counts) => {
    const minute = minuteOf(at);
    const day = minute.slice(0, minute.indexOf("T"));
    rows.add(["user", day, user, agent, model], counts);
    rows.add(["tenant", day, NONE, agent, model], counts);
    if (keepsRecent) rows.add(["recent", minute, NONE, agent, NONE], counts);
  };

  const models = new Models(commit);
  for (const { event, run } of commit.moments) {
    if (!run) continue;
    const spending = spendingOf(event);
    const isStep = event.type === "step.finished" || event.type === "step.failed";
    if (spending) count(event.at, run, isStep ? await models.of(run) : NONE, spending);
    const outcome = outcomeOf(event, run);
    if (outcome) count(event.at, run, await models.of(run), outcome);
  }
  const values = rows.values();
  if (values.length > 0) tx.query(ADD, [JSON.stringify(values)]);
};

/** A statement may change each row only once, so what has the same key is added up first. */
class Rows {
  readonly #rows = new Map<string, [...Key, Counts]>();

  add(key: Key, counts: Counts): void {
    for (const [counter, amount] of Object.entries(counts) as [Counter, number][]) {
      if (!(amount > 0 && Number.isFinite(amount))) continue;
      const id = key.join("\n");
      const row = this.#rows.get(id) ?? [...key, {}];
      const sums = row[5];
      const sum = (sums[counter] ?? 0) + amount;
      sums[counter] = Number.isInteger(sum) ? sum : decimal(sum);
      this.#rows.set(id, row);
    }
  }

  values(): unknown[] {
    return [...this.#rows.values()];
  }
}

/** The model that each run is working with. It is asked about a commit's moments in their order. */
class Models {
  readonly #commit: Commit;
  readonly #known = new Map<string, string>();

  constructor(commit: Commit) {
    this.#commit = commit;
  }

  async of(run: Run): Promise<string> {
    const model = run.openStep?.model ?? this.#known.get(run.id) ?? (await this.#before(run));
    this.#known.set(run.id, model);
    // A config can name a model by any text, and Postgres does not take all.
    return model
      .slice(0, MAX_MODEL_CHARS)
      .toWellFormed()
      .replace(/\p{Cc}/gu, "\ufffd");
  }

  /** After an effect or a wait. The step that usually follows in the same commit spares a read. */
  async #before({ id, agent, steps, failures, model }: Run): Promise<string> {
    if (steps === 0 && failures.length === 0) return NONE;
    for (const { event, run } of this.#commit.moments) {
      const isSame = run?.id === id && run.agent === agent && run.model === model;
      if (isSame && event.type === "step.started") return event.model;
    }
    return (await this.#commit.lastStep(id))?.model ?? NONE;
  }
}
