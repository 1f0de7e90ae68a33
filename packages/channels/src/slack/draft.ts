import { digest } from "@arreio/core";
import type { Sent } from "../vendor.ts";
import type { SlackLink } from "./api.ts";
import { edit, find, post, type SlackDelivery } from "./messages.ts";
import { mrkdwn } from "./mrkdwn.ts";
import { pieces } from "./pieces.ts";
import type { RunStart, SlackShapes } from "./shapes.ts";

/** How long one attempt watches the run. A reply that is done sooner has no draft. */
const WATCH_MS = 1_000;
/** Slack allows a workspace 50 edits a minute. Drafts, with the edits that end them, get 40. */
const DRAFT_GAP_MS = 1_500;
const MORE = " …";

const TAKE_TURN = `
  insert into slack_drafts (channel, next_at) values ($1, now() + $2 * interval '1 millisecond')
  on conflict (channel) do update set next_at = excluded.next_at where slack_drafts.next_at <= now()
  returning channel`;

/** `unsure`: a post has left, and its answer has not come. `shown` is a digest. */
type Notes = { id?: string; shown?: string; unsure?: boolean };

/**
 * Shows a reply while it is written, by posting a message and editing it. Each edit is the whole text so far, converted
 * afresh, so a repeat is harmless and no mention can form across two of them. A draft is a courtesy: when Slack turns
 * one down, it ends, and the reply goes on alone.
 */
export async function draft(run: RunStart, delivery: SlackDelivery, link: SlackLink): Promise<Sent<SlackShapes>> {
  const notes = { ...(delivery.notes as Notes | undefined) };
  const done = (): Sent<SlackShapes> => (notes.id ? { type: "sent", vendorId: notes.id } : { type: "skipped" });
  if (notes.unsure) {
    const found = await find(link, delivery);
    if (found.type !== "ok") return { type: "failed", failure: found.failure };
    notes.id = found.value;
    return done();
  }

  const written = await watch(run, link);
  if (written === undefined) return done();
  const [first] = pieces(mrkdwn(written));
  if (!first || digest(first) === notes.shown || !(await takeTurn(link))) return { type: "unfinished" };

  const content = { text: first + MORE };
  if (notes.id) {
    if ((await edit(link, notes.id, content)).type !== "ok") return done();
  } else {
    await delivery.keep({ unsure: true });
    const posted = await post(link, delivery, content);
    if (posted.type !== "ok") return posted.type === "lost" ? { type: "lost" } : done();
    notes.id = posted.value;
  }
  await delivery.keep({ id: notes.id, shown: digest(first) });
  return { type: "unfinished" };
}

/** The text of the run's latest step. Nothing, once the run has ended or waits. */
async function watch(run: RunStart, { sessions, clock, signal }: SlackLink): Promise<string | undefined> {
  const enough = new AbortController();
  const callOff = clock.after(WATCH_MS, () => enough.abort());
  const until = AbortSignal.any([signal, enough.signal]);
  let text = "";
  try {
    for await (const events of sessions.follow(run, until)) {
      for (const event of events) {
        if (event.type === "run.ended" || event.type === "run.waiting") return undefined;
        if (event.type === "text.delta") text += event.text;
        if (event.type === "step.started" || event.type === "text.reset") text = "";
      }
    }
  } finally {
    callOff();
  }
  return until.aborted ? text : undefined;
}

async function takeTurn({ tenant, name }: SlackLink): Promise<boolean> {
  return (await tenant.transaction((tx) => tx.query(TAKE_TURN, [name, DRAFT_GAP_MS]))).length > 0;
}
