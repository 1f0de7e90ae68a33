import { MAX_ATTACHMENTS } from "@arreio/contract";
import type { InboxRow } from "./table.ts";

export const MAX_BURST = 20;
/** Someone who never pauses is answered after this many of the channel's `burst`. */
const MAX_WAITS = 5;

type Message = InboxRow<"message">;

/** The messages at the head of a lane that make one turn, or how long to wait for more of them. */
export function burstOf(rows: InboxRow[], quietMs: number): Message[] | { afterMs: number } {
  const begun = rows[0]?.turn;
  if (begun) return rows.filter(({ turn }) => turn === begun) as Message[];

  const burst: Message[] = [];
  let files = 0;
  for (const row of rows) {
    if (row.body.type !== "message" || burst.length === MAX_BURST) return burst;
    files += row.body.media?.length ?? 0;
    if (files > MAX_ATTACHMENTS && burst.length > 0) return burst;
    burst.push(row as Message);
  }
  const ages = burst.map(({ ageMs }) => ageMs);
  const afterMs = Math.min(quietMs - Math.min(...ages), MAX_WAITS * quietMs - Math.max(...ages));
  return afterMs > 0 ? { afterMs } : burst;
}
