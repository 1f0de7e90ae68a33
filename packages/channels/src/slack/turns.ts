import { digest } from "@arreio/core";
import type { SlackLink } from "./api.ts";

/** Slack takes about one post a second in a channel, over all its threads. */
export const POST_GAP_MS = 1_000;
/** And 50 edits a minute in a workspace. Drafts, with the edits that end them, get 40. */
const DRAFT_GAP_MS = 1_500;

const TAKE = `
  insert into slack_turns (key, next_at) values ($1, now() + $2 * interval '1 ms')
  on conflict (key) do update set next_at = excluded.next_at where slack_turns.next_at <= now() returning key`;
const FORGET = `
  delete from slack_turns where key in (select key from slack_turns where next_at <= now() for update skip locked)`;

export const turnToPost = (link: SlackLink, channel: string) => take(link, channel, POST_GAP_MS);
export const turnToDraft = (link: SlackLink) => take(link, "drafts", DRAFT_GAP_MS);

/** Says whether the turn was free. */
function take({ tenant, name }: SlackLink, what: string, gapMs: number): Promise<boolean> {
  return tenant.transaction(async (tx) => {
    const taken = tx.query(TAKE, [digest(`${name}/${what}`), gapMs]);
    tx.query(FORGET);
    return (await taken).length > 0;
  });
}
