import { digest } from "@arreio/core";
import type { Sent } from "../vendor.ts";
import type { SlackLink, Unanswered } from "./api.ts";
import { DOUBT_MS, edit, find, post, type SlackDelivery } from "./messages.ts";
import { mrkdwn } from "./mrkdwn.ts";
import { pieces } from "./pieces.ts";
import type { RunStart, SlackShapes } from "./shapes.ts";
import { turnToDraft, turnToPost } from "./turns.ts";

/** A reply that is done sooner has no draft. */
const FIRST_LOOK_MS = 1_000;
/** Later looks are short and spaced, since each holds one of the channel's few slots for tasks. */
const LOOK_MS = 250;
const AGAIN = { type: "unfinished", afterMs: 500 } as const;
const MORE = " …";

/** `unsure`: a post has left, and its answer has not come. `shown` is a digest. */
type Notes = { id?: string; shown?: string; unsure?: boolean };

/**
 * Shows a reply while it is written, by posting a message and editing it. Each edit is the whole text so far, converted
 * afresh, so a repeat is harmless and no mention can form across two of them.
 */
export async function draft(run: RunStart, delivery: SlackDelivery, link: SlackLink): Promise<Sent<SlackShapes>> {
  let { id, shown, unsure } = (delivery.notes ?? {}) as Notes;
  const done = (): Sent<SlackShapes> => (id ? { type: "sent", vendorId: id } : { type: "skipped" });
  // A draft is a courtesy: if Slack refuses it, the reply goes on alone.
  const stumbled = ({ type, failure }: Unanswered): Sent<SlackShapes> => {
    if (type === "lost") return { type };
    return failure.kind === "passing" ? { type, failure } : done();
  };

  if (unsure) {
    const found = await find(link, delivery);
    if (found.type !== "ok") return { type: "failed", failure: found.failure };
    id = found.value;
  }
  if (unsure || !delivery.notes) await delivery.keep(id ? { id } : {});

  const written = await look(run, link, delivery.notes ? LOOK_MS : FIRST_LOOK_MS);
  if (written === undefined) return done();
  const [first] = pieces(mrkdwn(written));
  if (!first || digest(first) === shown || !(await turnToDraft(link))) return AGAIN;

  const content = { text: first + MORE };
  if (id) {
    const edited = await edit(link, id, content);
    // It may yet land, and must not do so on top of the answer.
    if (edited.type === "lost") return { type: "sent", vendorId: id, holdMs: DOUBT_MS };
    if (edited.type !== "ok") return stumbled(edited);
  } else {
    if (!(await turnToPost(link, delivery.address.channel))) return AGAIN;
    await delivery.keep({ unsure: true });
    const posted = await post(link, delivery, content);
    if (posted.type === "failed") await delivery.keep({});
    if (posted.type !== "ok") return stumbled(posted);
    id = posted.value;
  }
  await delivery.keep({ id, shown: digest(first) });
  return AGAIN;
}

/** The text of the run's latest step. Nothing, once the run has ended or waits. */
async function look(run: RunStart, { sessions, clock, signal }: SlackLink, forMs: number): Promise<string | undefined> {
  const enough = new AbortController();
  const until = AbortSignal.any([signal, enough.signal]);
  let callOff: (() => void) | undefined;
  let text = "";
  try {
    for await (const events of sessions.follow(run, until)) {
      // Timed from the first events, so that a slow database cannot hide the run's end for ever.
      callOff ??= clock.after(forMs, () => enough.abort());
      for (const event of events) {
        if (event.type === "run.ended" || event.type === "run.waiting") return undefined;
        if (event.type === "text.delta") text += event.text;
        if (event.type === "step.started" || event.type === "text.reset") text = "";
      }
    }
  } finally {
    callOff?.();
  }
  return until.aborted ? text : undefined;
}
