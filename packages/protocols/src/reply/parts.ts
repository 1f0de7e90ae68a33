import type { PublicEvent } from "@arreio/contract";
import type { CallStatus } from "@arreio/core";
import type { AskedApproval, OpenWait, Placed } from "@arreio/runtime";

// A reply is a run as a chat shows it: from a message of the user's to the run's end, or to a pause.

export type Stream = "text" | "reasoning";

/** `input` is empty where the user may not see it. */
export type ShownCall = { callId: string; tool: string; input: unknown };

/** Ids are the same whenever a reply is read. At most one block is open, and none across any other part. */
export type Part =
  | { type: "step"; id: string }
  | { type: "begin"; stream: Stream; id: string }
  | { type: "delta"; stream: Stream; id: string; text: string }
  /** `isDropped`: the step starts again, and this block is no part of the answer. */
  | { type: "end"; stream: Stream; id: string; isDropped?: true }
  /** The server makes it. It may come again for a call that the client has. */
  | { type: "call"; call: ShownCall }
  | { type: "result"; callId: string; status: CallStatus; result: unknown }
  | Stop;

/** The last part of every reply. */
export type Stop =
  | { type: "ended"; end: Extract<PublicEvent, { type: "run.ended" }>; isTruncated: boolean }
  | Pause
  /** The server is stopping, or the session was deleted. */
  | { type: "lost" };

export interface Pause {
  type: "paused";
  /** The client is to make these now. */
  calls: ShownCall[];
  /** The user may decide these. */
  approvals: AskedApproval[];
  /** What else it waits for, if the user can do nothing here to move it on. A question has been put as text. */
  others: OpenWait[];
}

export const LOST = "The stream was cut short. The run goes on, and can be resumed.";

export function block(id: string, text: string): Part[] {
  if (text.trim() === "") return [];
  const about = { stream: "text", id } as const;
  return [
    { type: "begin", ...about },
    { type: "delta", ...about, text },
    { type: "end", ...about },
  ];
}

export function replyId({ runId, seq }: Placed): string {
  return `${runId}.${seq}`;
}

export function callOf({ callId, tool, input = {} }: AskedApproval): ShownCall {
  return { callId, tool, input };
}

export function dataFrame(data: unknown): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}
