import { digest } from "@arreio/core";
import { sleep } from "@arreio/runtime";
import { ms } from "../work.ts";
import type { SlackLink } from "./api.ts";

/** Slack takes about one post a second in a channel, over all its threads. */
export const POST_GAP_MS = 1_000;
/** And 50 edits a minute in a workspace. Drafts, with the edits that end them, get 40. */
const DRAFT_GAP_MS = 1_500;
/** A post waits this long for its turn within its task, since a task that is put off comes back late. */
const MAX_WAIT_MS = 2_000;

const TAKE = `
  insert into slack_turns (key, next_at) values ($1, now() + $2 * interval '1 ms')
  on conflict (key) do update set next_at = greatest(slack_turns.next_at, now()) + $2 * interval '1 ms'
  where slack_turns.next_at <= now() + $3 * interval '1 ms'
  returning ${ms("next_at - now()")} - $2 as "waitMs"`;
const FORGET = `
  delete from slack_turns where key in (select key from slack_turns where next_at <= now() for update skip locked)`;

export const turnToPost = (link: SlackLink, channel: string) => take(link, channel, POST_GAP_MS, MAX_WAIT_MS);
export const turnToDraft = (link: SlackLink) => take(link, "drafts", DRAFT_GAP_MS, 0);

/** Waits for a turn, or says that none is near enough. */
async function take(link: SlackLink, what: string, gapMs: number, maxWaitMs: number): Promise<boolean> {
  const [turn] = await link.tenant.transaction((tx) => {
    const taken = tx.query<{ waitMs: number }>(TAKE, [digest(`${link.name}/${what}`), gapMs, maxWaitMs]);
    tx.query(FORGET);
    return taken;
  });
  if (turn) await sleep(link.clock, turn.waitMs, link.signal);
  return turn !== undefined;
}
