import type { Outgoing, Sent } from "../vendor.ts";
import type { Answer, SlackLink, Unanswered } from "./api.ts";
import { pendingCard, settledCard } from "./cards.ts";
import { draft } from "./draft.ts";
import { edit, find, post, remove, type SlackDelivery, whisper } from "./messages.ts";
import { escaped, mrkdwn } from "./mrkdwn.ts";
import { pieces } from "./pieces.ts";
import type { SlackSettings } from "./settings.ts";
import type { Content, Payload, SlackShapes } from "./shapes.ts";
import { POST_GAP_MS, turnToPost } from "./turns.ts";

type Outcome = Sent<SlackShapes>;

/** Added to the id of a card that cannot be decided, so that no reaction names it. */
const UNDECIDABLE = "/undecidable";

export function render(outgoing: Outgoing, settings: SlackSettings): Payload[] {
  switch (outgoing.type) {
    case "working": {
      const { sessionId, runId, seq } = outgoing;
      return settings.stream ? [{ type: "draft", run: { sessionId, runId, seq } }] : [];
    }
    case "said": {
      const texts = pieces(mrkdwn(outgoing.text));
      if (texts.length === 0) return [{ type: outgoing.template ? "template" : "rest" }];
      if (outgoing.confidential)
        return [{ type: "rest" }, ...texts.map((text): Payload => ({ type: "whisper", text }))];
      return texts.map((text) => ({ type: "reply", text }));
    }
    case "resting":
      return [{ type: "rest" }];
    case "waiting": {
      const { waiting } = settings.notices;
      return [waiting ? { type: "reply", text: escaped(waiting) } : { type: "rest" }];
    }
    case "notice":
      return [{ type: "whisper", text: escaped(outgoing.text) }];
    case "asked":
    case "posted":
      return [{ type: "card", approvalId: outgoing.approval.id, ...pendingCard(outgoing.approval, settings) }];
    case "settled":
      return [{ type: "settled", content: settledCard(outgoing.approval) }];
  }
}

export async function send(delivery: SlackDelivery, link: SlackLink): Promise<Outcome> {
  const { payload, earlier } = delivery;
  const draftId = earlier?.payload.type === "draft" ? earlier.vendorId : undefined;
  switch (payload.type) {
    case "draft":
      return draft(payload.run, delivery, link);
    case "reply":
      return reply(delivery, link, { text: payload.text }, draftId);
    case "rest":
      return draftId ? changed(await remove(link, draftId)) : { type: "skipped" };
    case "whisper":
      // Slack keeps no record of one, so one that is in doubt is repeated.
      return changed(await whisper(link, delivery, payload.text));
    case "template":
      return { type: "failed", failure: { code: "no_text", reason: "Slack has no templates, so it needs a text." } };
    case "card": {
      // It may have been settled while the card waited.
      const approval = await link.sessions.approval(payload.approvalId);
      const content = approval && approval.status !== "pending" ? settledCard(approval) : payload.content;
      return postOnce(delivery, link, content, payload.decidable ? "" : UNDECIDABLE);
    }
    case "settled":
      return earlier?.vendorId ? changed(await edit(link, earlier.vendorId, payload.content)) : { type: "skipped" };
  }
}

async function reply(delivery: SlackDelivery, link: SlackLink, content: Content, draftId?: string): Promise<Outcome> {
  if (draftId) {
    const edited = await edit(link, draftId, content);
    if (edited.type === "ok") return { type: "sent", vendorId: draftId };
    if (edited.failure.kind === "passing") return unsent(edited);
    // Someone has deleted the draft, or the workspace forbids edits.
    if (edited.failure.code !== "message_not_found") await remove(link, draftId);
  }
  return postOnce(delivery, link, content);
}

async function postOnce(delivery: SlackDelivery, link: SlackLink, content: Content, mark = ""): Promise<Outcome> {
  const found = delivery.inDoubt ? await find(link, delivery) : undefined;
  if (found && found.type !== "ok") return { type: "failed", failure: found.failure };
  if (found?.value) return { type: "sent", vendorId: found.value + mark };
  if (!(await turnToPost(link, delivery.address.channel))) return { type: "unfinished", afterMs: POST_GAP_MS };
  const posted = await post(link, delivery, content);
  return posted.type === "ok" ? { type: "sent", vendorId: posted.value + mark } : unsent(posted);
}

/** A message that is gone needs no change. */
function changed(answer: Answer<unknown>): Outcome {
  return answer.type === "ok" || answer.failure.code === "message_not_found" ? { type: "sent" } : unsent(answer);
}

function unsent({ type, failure }: Unanswered): Outcome {
  return type === "lost" ? { type } : { type, failure };
}
