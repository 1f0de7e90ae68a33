import type { Draft, Event } from "../events.ts";
import { EMPTY_STATE, fold } from "../state.ts";
import { messagesOf } from "../transcript.ts";
import type { Entry } from "../words.ts";
import { catchUp } from "./history.ts";

/** What a fork inherits from a journal that has been read up to a run's end: words, and nothing that can still act. */
export function inheritance(
  events: readonly Event[],
  runId: string,
): Omit<Draft<"session.forked">, "type" | "runId" | "from"> {
  const { history, runs, session } = events.reduce(fold, EMPTY_STATE);
  const open = runs.filter(({ status }) => status !== "ended");
  const text = "This conversation was copied from another. Calls that were pending there will have no result here.";
  const notice: Entry[] = open.some(({ start }) => start) ? [{ type: "notice", runId, text }] : [];
  const unread = open.flatMap(({ id, start }) => (start ? [] : id));
  return {
    context: session.context,
    clientContext: session.clientContext,
    vars: session.vars,
    entries: [...catchUp(history).entries, ...notice],
    summary: history.summary,
    backlog: [...history.backlog],
    untrusted: history.untrusted || undefined,
    messages: messagesOf(events).filter((message) => !unread.includes(message.runId)),
  };
}
