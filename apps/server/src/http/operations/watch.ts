import { type Cursor, invalidField, parseCursor, type SessionRef, View, type Viewed } from "@arreio/runtime";
import type { Services } from "../../services.ts";
import type { Caller } from "../access.ts";
import { readableRun, readableSession } from "../owned.ts";

/** What a caller may read of a session's events, from some cursor on. */
export interface Watch {
  session: SessionRef;
  view: View;
  /** The cursor is at the end of a run that has ended. */
  isOver?: boolean;
  /** A decider's right to a session may end with any decision. The stream closes there, and resuming checks it again. */
  untilDecided?: boolean;
}

/** A cursor as the client sent it, and the field that it came in. */
export type GivenCursor = { field: string; cursor: string | undefined };

export async function watchSession(services: Services, caller: Caller, id: string, from: GivenCursor): Promise<Watch> {
  const { id: found, seq, seesAll, isDecider } = await readableSession(services, caller, id);
  const view = new View(cursorOf(from, 0, seq), { seesAll, isDecider });
  return { session: { tenant: caller.tenant, id: found }, view, untilDecided: isDecider };
}

export async function watchRun(services: Services, caller: Caller, id: string, from: GivenCursor): Promise<Watch> {
  const run = await readableRun(services, caller, id);
  const cursor = cursorOf(from, run.firstSeq, run.head);
  return {
    session: { tenant: caller.tenant, id: run.sessionId },
    view: new View(cursor, { runId: run.id, seesAll: run.seesAll, isDecider: run.isDecider }),
    isOver: run.status === "ended" && cursor.seq >= run.lastSeq,
  };
}

export function follow({ followers }: Services, watch: Watch, signal: AbortSignal): AsyncIterable<Viewed[]> {
  const batches = followers.follow(watch.session, watch.view, signal);
  return watch.untilDecided ? untilDecided(batches) : batches;
}

async function* untilDecided(batches: AsyncIterable<Viewed[]>): AsyncGenerator<Viewed[]> {
  for await (const batch of batches) {
    const decided = batch.findIndex(({ event }) => event.type === "approval.decided");
    yield decided < 0 ? batch : batch.slice(0, decided + 1);
    if (decided >= 0) return;
  }
}

function cursorOf({ field, cursor: given }: GivenCursor, first: number, last: number): Cursor {
  const cursor = given ? parseCursor(given) : { seq: first, sent: 0 };
  if (!cursor || cursor.seq > last) throw invalidField(field, "is not an event of this session");
  return cursor.seq < first ? { seq: first, sent: 0 } : cursor;
}
