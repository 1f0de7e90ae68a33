import type { Outgoing, Sent } from "../vendor.ts";
import type { Answer, SlackLink, Unanswered } from "./api.ts";
import { pendingCard, settledCard } from "./cards.ts";
import { draft } from "./draft.ts";
import { edit, find, post, remove, type SlackDelivery, whisper } from "./messages.ts";
import { escaped, mrkdwn } from "./mrkdwn.ts";
import { pieces } from "./pieces.ts";
import type { SlackSettings } from "./settings.ts";
import type { Content, Payload, SlackShapes } from "./shapes.ts";

type Outcome = Sent<SlackShapes>;

/** Added to the id of a card that cannot be decided, so that no reaction names it. */
const UNDECIDABLE = "/undecidable";

export function render(outgoing: Outgoing, settings: SlackSettings): Payload[] {
  switch (outgoing.type) {
    case "working": {
      const { sessionId, runId, seq } = outgoing;
      return settings.stream ? [{ type: "draft", run: { sessionId, runId, seq } }] : [];
    }
    case "said":
      return pieces(mrkdwn(outgoing.text)).map((text) => ({ type: "reply", text }));
    case "resting":
      return [{ type: "rest" }];
    case "notice":
      return [{ type: "notice", text: escaped(outgoing.text) }];
    case "asked":
    case "posted":
      return [{ type: "card", ...pendingCard(outgoing.approval, settings) }];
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
    case "reply": {
      const content = { text: payload.text };
      const edited = draftId && (await edit(link, draftId, content));
      // Someone may have deleted the draft, or the workspace may forbid edits.
      if (!edited || (edited.type === "failed" && !edited.failure.kind)) return postOnce(delivery, link, content);
      return edited.type === "ok" ? { type: "sent", vendorId: draftId } : unsent(edited);
    }
    case "rest":
      return draftId ? changed(await remove(link, draftId)) : { type: "skipped" };
    case "notice":
      // Slack keeps no record of one, so it cannot be asked.
      return delivery.inDoubt ? { type: "skipped" } : changed(await whisper(link, delivery, payload.text));
    case "card":
      return postOnce(delivery, link, payload.content, payload.decidable ? "" : UNDECIDABLE);
    case "settled":
      return earlier?.vendorId ? changed(await edit(link, earlier.vendorId, payload.content)) : { type: "skipped" };
  }
}

async function postOnce(delivery: SlackDelivery, link: SlackLink, content: Content, mark = ""): Promise<Outcome> {
  const found = delivery.inDoubt ? await find(link, delivery) : undefined;
  if (found && found.type !== "ok") return { type: "failed", failure: found.failure };
  const posted = found?.value ? found : await post(link, delivery, content);
  return posted.type === "ok" ? { type: "sent", vendorId: posted.value + mark } : unsent(posted);
}

/** A message that is gone needs no change. */
function changed(answer: Answer<unknown>): Outcome {
  return answer.type === "ok" || answer.failure.code === "message_not_found" ? { type: "sent" } : unsent(answer);
}

function unsent({ type, failure }: Unanswered): Outcome {
  return type === "lost" ? { type } : { type, failure };
}
