import type { Approval } from "@arreio/contract";
import { escaped, FENCE } from "./mrkdwn.ts";
import { pieces } from "./pieces.ts";
import type { SlackSettings } from "./settings.ts";
import type { Content } from "./shapes.ts";

export const APPROVE = "approve";
export const REJECT = "reject";

/** A section takes 3,000 characters. */
const MAX_SECTION_BYTES = 2_900;
const MAX_INPUT_SECTIONS = 3;
const MAX_NOTIFICATION_BYTES = 300;
/** What would end the code block, or cannot be seen. */
const MISLEADING = /[`\p{Cf}\p{Zl}\p{Zp}]/gu;

const STATUSES = { approved: "Approved", rejected: "Rejected", expired: "Expired", withdrawn: "Withdrawn" };
const OUTCOMES = { ...STATUSES, approved: "It happened", rejected: "It did not happen" };

const plain = (text: string) => ({ type: "plain_text", text, emoji: false });
const verbatim = (text: string) => ({ type: "mrkdwn", text, verbatim: true });
const section = (text: object) => ({ type: "section", text });
const note = (text: object) => ({ type: "context", elements: [text] });

/** An approval covers the exact arguments, so a card that cannot show them all cannot be decided. */
export function pendingCard(approval: Approval, { notices }: SlackSettings): { content: Content; decidable: boolean } {
  const { id, kind, expiresAt } = approval;
  const { blocks, complete } = facts(approval);
  const [yes, no] = kind === "outcome" ? [OUTCOMES.approved, OUTCOMES.rejected] : [notices.approve, notices.reject];
  const buttons = [
    { type: "button", action_id: APPROVE, text: plain(yes), value: id, style: "primary" },
    { type: "button", action_id: REJECT, text: plain(no), value: id, style: "danger" },
  ];
  if (expiresAt) blocks.push(note(verbatim(`Expires ${utc(expiresAt)}`)));
  if (complete) blocks.push({ type: "actions", elements: buttons });
  return { content: { text: notification(approval.summary), blocks }, decidable: complete };
}

export function settledCard(approval: Approval): Content {
  const { kind, status, decidedBy, reason, summary } = approval;
  const word = status === "pending" ? "Pending" : (kind === "outcome" ? OUTCOMES : STATUSES)[status];
  // The way in, such as a key, comes before the person.
  const decider = decidedBy?.replace(/^.*?\buser:/, "");
  const verdict = [word, decider && ` · ${decider}`, reason && `: ${reason}`].filter(Boolean).join("");
  return { text: notification(`${word}: ${summary}`), blocks: [...facts(approval).blocks, ...prose(verdict)] };
}

/** Never the lookup: the run's own user may not see it, and may be reading. */
function facts({ id, kind, summary, input, tool, user, afterUnknown, afterUntrusted }: Approval) {
  const json = JSON.stringify(input, null, 2).replace(MISLEADING, jsonEscape);
  const code = pieces(`${FENCE}\n${escaped(json)}\n${FENCE}`, MAX_SECTION_BYTES);
  const complete = code.length <= MAX_INPUT_SECTIONS;
  const remarks = [
    kind === "outcome" && "No answer came to this call. Did it happen?",
    afterUnknown && "An earlier call of this tool may have happened. This may repeat it.",
    afterUntrusted && "This session holds text from outside, which may have steered the model.",
    !complete && "The arguments are too long to show here, so this cannot be decided in Slack.",
  ];
  const blocks: object[] = [
    ...prose(summary),
    ...(complete ? code.map((text) => section(verbatim(text))) : []),
    ...remarks.flatMap((remark) => (remark ? prose(`⚠️ ${remark}`) : [])),
    note(plain(escaped([tool, user, id].filter(Boolean).join(" · ")))),
  ];
  return { blocks, complete };
}

const prose = (text: string) => pieces(escaped(text), MAX_SECTION_BYTES).map((piece) => section(plain(piece)));

const notification = (text: string) => pieces(escaped(text), MAX_NOTIFICATION_BYTES)[0] ?? "Approval";

function jsonEscape(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const utc = (iso: string) => `${iso.slice(0, 16).replace("T", " ")} UTC`;
