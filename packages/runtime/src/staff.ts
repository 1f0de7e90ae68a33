import type { Draft, SessionStatus } from "@arreio/core";
import type { Batch } from "./batch.ts";
import { SessionClosed } from "./inputs.ts";
import { silence } from "./plan/policy.ts";

// What the company's people and systems do in a session, with no run.

export type Said = Omit<Draft<"message.added">, "type" | "runId">;

export function say(batch: Batch, said: Said): void {
  statusOf(batch);
  batch.add({ type: "message.added", runId: batch.newId(), ...said });
}

export function takeOver(batch: Batch): void {
  if (statusOf(batch) === "taken_over") return;
  batch.add({ type: "session.takenOver", runId: batch.newId() });
  silence(batch, "takeover");
}

export function handBack(batch: Batch, note: string | undefined): void {
  if (statusOf(batch) === "open") return;
  batch.add({ type: "session.handedBack", runId: batch.newId(), note });
  for (const { id, kind } of batch.state.runs) if (kind === "flow") batch.wake(id);
}

function statusOf({ state: { session } }: Batch): SessionStatus {
  if (session.status === "closed") throw new SessionClosed();
  return session.status;
}
