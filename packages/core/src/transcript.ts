import type { Event, EventType } from "./events.ts";
import { isFromUser, toldBy } from "./session.ts";
import type { Message } from "./words.ts";

/** The events that `messagesOf` reads. */
export const SPOKEN: EventType[] = [
  "session.forked",
  "input.received",
  "input.added",
  "message.added",
  "call.waiting",
  "run.ended",
];

/** What the user said and was told: run by run in order of arrival, so that each answer follows its question. */
export function messagesOf(events: readonly Event[]): Message[] {
  return [...messagesByRun(events).values()].flat();
}

/** What a child run asks and is answered counts as its root's. */
export function messagesByRun(events: readonly Event[]): Map<string, Message[]> {
  const roots = new Map<string, string>();
  const byRun = new Map<string, Message[]>();
  for (const event of events) {
    if (event.type === "input.received" && event.parent) roots.set(event.runId, event.parent.root);
    const runId = roots.get(event.runId) ?? event.runId;
    byRun.set(runId, (byRun.get(runId) ?? []).concat(spoken(event, runId)));
  }
  return byRun;
}

function spoken(event: Event, runId: string): Message[] {
  const { at } = event;
  if (event.type === "session.forked") return event.messages;
  if (isFromUser(event)) {
    const { text, attachments } = event;
    return [{ role: "user", text, ...(attachments && { attachments }), runId, at }];
  }
  const told = toldBy(event);
  const from = event.type === "message.added" && { from: event.from };
  return told ? [{ role: "assistant", ...told, ...from, runId, at }] : [];
}
