import {
  EMPTY_STATE,
  fold,
  foldRun,
  isSessionEvent,
  type JournalEvent,
  newRun,
  type Run,
  type RunEvent,
  type State,
} from "@arreio/core";
import { Gone, type Journal, type SessionRef } from "./ports/journal.ts";

export const EVENTS_PER_READ = 200;

/** A session's events from `first` to `last`, or to its end. */
export async function readEvents(
  journal: Journal,
  session: SessionRef,
  first: number,
  last = Number.POSITIVE_INFINITY,
): Promise<JournalEvent[]> {
  const events: JournalEvent[] = [];
  for (let seq = first; seq <= last && seq === first + events.length; seq += EVENTS_PER_READ) {
    events.push(...(await journal.read(session, seq, Math.min(EVENTS_PER_READ, last - seq + 1))));
  }
  return events;
}

/** Each event of a session, with the state just before it. It holds one read's events at a time. */
export async function* relive(journal: Journal, session: SessionRef): AsyncGenerator<[JournalEvent, State]> {
  let state = EMPTY_STATE;
  for (let more = true; more; ) {
    const events = await journal.read(session, state.seq + 1, EVENTS_PER_READ);
    for (const event of events) {
      yield [event, state];
      state = fold(state, event);
    }
    more = events.length === EVENTS_PER_READ;
  }
}

/** A run as it stands, open or ended, folded from its input at `firstSeq`. */
export async function readRun(journal: Journal, session: SessionRef, runId: string, firstSeq: number): Promise<Run> {
  const [input, ...rest] = (await readEvents(journal, session, firstSeq)).filter((event) => event.runId === runId);
  if (input?.type !== "input.received") throw new Gone(`The run ${runId} was deleted.`);
  return (rest.filter((event) => !isSessionEvent(event)) as RunEvent[]).reduce(foldRun, newRun(input));
}
