import type { SlackSettings } from "./settings.ts";

export interface Address {
  channel: string;
  /** The `ts` of the thread's first message. */
  thread?: string;
  /** Whom a notice is for, and in which thread they are looking. */
  reader?: { user: string; thread?: string };
}

/** `text` is mrkdwn. Beside `blocks`, it is what a notification shows. */
export interface Content {
  text: string;
  blocks?: object[];
}

export interface RunStart {
  sessionId: string;
  runId: string;
  seq: number;
}

export type Payload =
  /** The reply so far, shown until the run ends or waits. */
  | { type: "draft"; run: RunStart }
  /** One piece of a reply. It takes the place of the run's draft, if that was the last thing sent. */
  | { type: "reply"; text: string }
  /** Takes the run's draft away. */
  | { type: "rest" }
  /** A template with no text beside it, which Slack has no way to show. */
  | { type: "template" }
  /** For the sender's eyes alone. */
  | { type: "whisper"; text: string }
  | { type: "card"; approvalId: string; content: Content; decidable: boolean }
  | { type: "settled"; content: Content };

export interface SlackFile {
  id: string;
  name?: string | null;
  mimetype?: string;
  size?: number;
  url_private_download?: string;
}

export interface SlackShapes {
  settings: SlackSettings;
  address: Address;
  payload: Payload;
  media: SlackFile;
}

/** A `ts` names a message only within its channel. */
export const messageId = (channel: string, ts: string) => `${channel}/${ts}`;

export function messageOf(id: string): { channel: string; ts: string } {
  const [channel = "", ts = ""] = id.split("/");
  return { channel, ts };
}
