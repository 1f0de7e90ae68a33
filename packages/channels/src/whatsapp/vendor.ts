import type { Vendor } from "../vendor.ts";
import { download } from "./media.ts";
import { receive } from "./receive.ts";
import { render, templateProblem } from "./render.ts";
import { isWindowOpen, send } from "./send.ts";
import { recipient } from "./senders.ts";
import type { WhatsApp } from "./shapes.ts";

export const whatsapp: Vendor<WhatsApp> = {
  receive,
  // An app has one address for all its numbers.
  sharesHooks: true,
  download,
  render,
  send,
  doubtMs: ({ confirmWithin }) => confirmWithin,
  paces: [
    { per: "channel", messages: 80, ms: 1_000 },
    // One in six seconds, with a burst of 45 borrowed from later.
    { per: "conversation", messages: 45, ms: 45 * 6_000 },
  ],
  recipient,
  templateProblem,
  wayFor: (heardAt, now, { template }) => (isWindowOpen(heardAt, now) ? "text" : template ? "template" : "none"),
};
