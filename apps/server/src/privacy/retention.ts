import { canonicalJson, duration, durationMs } from "@arreio/core";
import { type Capability, type Cutoffs, MAX_TASK_MS, type Section, type TenantTransaction } from "@arreio/runtime";
import { z } from "zod";

const KEY = "retention";
/** Sweeps come ten times in the shortest period, within these bounds. */
const SWEEPS_PER_PERIOD = 10;
const MIN_INTERVAL_MS = durationMs("1s");
const MAX_INTERVAL_MS = durationMs("1h");
/** A sweep with more to do by then goes on in a task of its own. */
const SWEEP_MS = MAX_TASK_MS / 2;

/** Single sweeps that fall within this much of each other are made as one. */
const SWEEP_GRAIN_MS = durationMs("1m");

const period = (description: string) => duration("36500d").describe(description).optional();
const schema = z.strictObject({
  sessions: period("After a session's last event."),
  files: period("After a file's upload. As sessions, if left out."),
  memory: period("After a user's memory was last written."),
  audit: period("For entries of the audit log."),
  effects: period("For the record of irreversible calls."),
});
type Retention = z.infer<typeof schema>;

const section: Section<Retention, null> = {
  key: KEY,
  per: "tenant",
  schema: schema.describe("How long things are kept. What is left out is kept until it is deleted.").optional(),

  applied: (periods, before) =>
    canonicalJson(periods) === canonicalJson(before ?? null) ? {} : { tasks: [{ data: null }] },

  async work(_task, { entry = {}, clock, signal, expire, enqueue }) {
    const start = clock.now();
    const periods = Object.entries({ files: entry.sessions, ...entry }).flatMap(([kind, ms]) =>
      ms ? { kind, ms } : [],
    );
    const cutoffs: Cutoffs = Object.fromEntries(periods.map(({ kind, ms }) => [kind, new Date(start - ms)]));
    while (await expire(cutoffs)) {
      if (signal.aborted || clock.now() - start > SWEEP_MS) return enqueue({ data: null });
    }
    if (periods.length === 0) return;

    const shortest = Math.min(...periods.map(({ ms }) => ms));
    const interval = Math.round(Math.max(MIN_INTERVAL_MS, Math.min(MAX_INTERVAL_MS, shortest / SWEEPS_PER_PERIOD)));
    // Every chain of sweeps picks the same next time, and the key then makes them one. Half an interval is allowed for
    // a task that the database's clock let out early, whose own key is still taken.
    const due = (Math.round(clock.now() / interval) + 1) * interval;
    await enqueue({ data: null, due, key: `${due}` });
  },
};

export const retention: Capability = { sections: [section] };

/** Leaves one sweep, which a tenant with no retention would otherwise never get. */
export function sweepAt(tx: TenantTransaction, after: number): void {
  const due = (Math.floor(after / SWEEP_GRAIN_MS) + 1) * SWEEP_GRAIN_MS;
  tx.addTask(KEY, { name: KEY, data: null, due, key: `${due}` });
}
