import type { Template } from "@arreio/core";
import type { WhatsAppSettings } from "./settings.ts";

export interface WhatsApp {
  settings: WhatsAppSettings;
  /** `phone` is Meta's own spelling once they have written. `messageId` is their latest. */
  address: { phone?: string; userId?: string; messageId?: string };
  payload: { type: "typing" } | { type: "template"; template: Template } | FreeForm;
  media: { id: string; name: string };
}

/** What can be sent only within the 24-hour window. */
export interface FreeForm {
  type: "text";
  text: string;
  buttons?: { id: string; title: string }[];
  /** Outside the window, this is sent for it; or nothing, for the later parts of a text that has a template. */
  instead?: Template | "nothing";
  /** It is all that there was to say, and so a template can carry it. */
  whole?: boolean;
}
