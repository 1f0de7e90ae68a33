import { MAX_TASK_MS } from "@arreio/runtime";
import { MAX_REQUEST_MS } from "./vendor.ts";
import { type Channel, ms, query, type Work } from "./work.ts";

/** Shorter than a task, so that the task which repeats a dead one finds the lane free. */
const LEASE_MS = MAX_TASK_MS - 2_000;
/** No step begins after this, so that the last one ends well within the lease. */
const STEPPING_MS = (LEASE_MS - MAX_REQUEST_MS) / 2;

const TAKE = `
  insert into channel_leases as lease (lane, holder, until) values ($1, $2, now() + $3 * interval '1 ms')
  on conflict (lane) do update set
    holder = case when lease.until <= now() then excluded.holder else lease.holder end,
    until = case when lease.until <= now() then excluded.until else lease.until end,
    again = lease.until > now()
  returning holder, ${ms("until")} as until`;

/** What is left in a lane after a step: more to do now, nothing, or something to do in a while. */
export type Progress = "more" | "idle" | { afterMs: number };

/** Takes `step`s in a lane, where one task works at a time in all processes. `work` is the task that comes back to it. */
export async function workLane(channel: Channel, lane: string, work: Work, step: () => Promise<Progress>) {
  const { clock, signal } = channel;
  const me = clock.newId();
  const lastStepAt = clock.now() + STEPPING_MS;
  const [lease] = await query<{ holder: string; until: number }>(channel, TAKE, [lane, me, LEASE_MS]);
  // The holder will look again. This is for when it dies first.
  if (lease && lease.holder !== me)
    return channel.enqueue({ data: work, due: Math.ceil(lease.until), key: lease.holder });

  let progress: Progress = "more";
  let released: { again: boolean }[];
  try {
    while (progress === "more" && clock.now() < lastStepAt && !signal.aborted) progress = await step();
  } finally {
    const release = "delete from channel_leases where lane = $1 and holder = $2 returning again";
    released = await query(channel, release, [lane, me]);
  }
  if (progress === "more" || released[0]?.again) return channel.enqueue({ data: work });
  if (progress !== "idle") await channel.enqueue({ data: work, due: clock.now() + Math.ceil(progress.afterMs) });
}
