import { randomUUID } from "node:crypto";
import { createParser } from "eventsource-parser";
import { z } from "zod";

const TIMEOUT_MS = 120_000;

/** What is read of the AI SDK's UI message stream, whose names the other servers use too. */
const Event = z.object({
  type: z.string(),
  delta: z.string().default(""),
  approvalId: z.string().optional(),
  errorText: z.string().optional(),
});

export interface Outcome {
  text: string;
  /** Set if the run waits for an approval. */
  approvalId?: string;
}

export type Action = "say" | "queue" | "approve" | "resume";

/** A peer's session is only an id, so opening one is free. The result rejects unless its stream finishes well. */
export function peerSession(url: string, user: string) {
  const session = randomUUID();
  return async (action: Action, body: object, onText?: () => void): Promise<Outcome> => {
    const response = await fetch(`${url}/sessions/${session}/${action}`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...body, user }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const outcome: Outcome = { text: "" };
    let finished = false;
    const parser = createParser({
      onEvent({ data }) {
        if (data === "[DONE]") return;
        const { type, delta, approvalId, errorText } = Event.parse(JSON.parse(data));
        if (type === "error") throw new Error(`A peer's turn failed: ${errorText}`);
        if (type === "finish") finished = true;
        if (type === "tool-approval-request") outcome.approvalId = approvalId;
        if (type === "text-delta" && delta) {
          outcome.text += delta;
          onText?.();
        }
      },
    });
    // To its very end, since a peer may save the turn after its last event.
    const decoder = new TextDecoder();
    for await (const bytes of response.body ?? []) parser.feed(decoder.decode(bytes, { stream: true }));
    if (!finished) throw new Error(`A peer did not finish a turn: ${response.status}.`);
    return outcome;
  };
}
