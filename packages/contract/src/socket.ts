import { z } from "zod";
import { decision } from "./approvals.ts";
import type { Problem } from "./common.ts";
import type { PublicEvent } from "./events.ts";
import { callResult, newRun } from "./sessions.ts";

function request<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), id: requestId, ...shape });
}

export const requestId = z.union([z.string().min(1).max(100), z.int()], {
  error: "must be a string or a whole number",
});
const idempotencyKey = z.string().min(1).max(255).optional();
const { input, attachments, context, credentials, whenBusy, tier } = newRun.shape;
/** One socket serves many traces, and a page cannot set its headers. */
const traceparent = z.string().optional();
const message = { sessionId: z.uuid(), input, idempotencyKey, traceparent };

export const socketRequest = z.discriminatedUnion("type", [
  request("start", { ...message, attachments, context, credentials, whenBusy, tier }),
  request("steer", message),
  request("follow", {
    sessionId: z.uuid().optional(),
    runId: z.uuid().optional(),
    cursor: z.string().max(2_000).optional(),
  }),
  request("unfollow", { stream: requestId }),
  request("cancel", { runId: z.uuid() }),
  request("decide", { approvalId: z.uuid(), idempotencyKey, ...decision.shape }),
  request("result", { runId: z.uuid(), idempotencyKey, ...callResult.shape }),
]);

export type RequestId = z.infer<typeof requestId>;
/** What a client sends on a WebSocket. Its `id` is the client's own, and comes back on all that answers it. */
export type SocketRequest = z.input<typeof socketRequest>;

/** What the server sends on a WebSocket. Clients must tolerate new types and fields. */
export type SocketMessage =
  /** With `follows`, events come under this `id`. */
  | { type: "ok"; id: RequestId; runId?: string; follows?: true }
  | { type: "error"; id: RequestId | null; problem: Problem }
  | { type: "event"; id: RequestId; cursor: string; event: PublicEvent }
  /** Unless it is `complete`, a stream can be followed again from its last cursor. */
  | { type: "done"; id: RequestId; complete: boolean }
  | { type: "heartbeat" };
