import type { Message } from "@arreio/client";
import type { Activity, Part } from "./activity.ts";

type KeyedMessage = Message & { key: string };
export type Item = Part | { type: "message"; key: string; message: Message };

export interface Turn {
  runId: string;
  messages: KeyedMessage[];
  /** Missing for a run that has not started, and for the past that a fork inherited. */
  activity?: Activity;
}

export function turnsOf(messages: KeyedMessage[], activities: ReadonlyMap<string, Activity>): Turn[] {
  const turns = new Map<string, Turn>();
  for (const message of messages) {
    const { runId } = message;
    const turn = turns.get(runId) ?? { runId, messages: [], activity: activities.get(runId) };
    turn.messages.push(message);
    turns.set(runId, turn);
  }
  // What has no message, such as a take-over, stays behind the run that it came after.
  const ordered = [...turns.values()];
  let before: Turn | undefined;
  for (const [runId, activity] of activities) {
    const turn = turns.get(runId) ?? { runId, messages: [], activity };
    if (!turns.has(runId)) ordered.splice(before ? ordered.indexOf(before) + 1 : ordered.length, 0, turn);
    before = turn;
  }
  return ordered;
}

/** Only the messages have what the user said, and only the events have what happened in between. */
export function itemsOf({ messages, activity }: Turn): Item[] {
  const rest = [...(activity?.parts ?? [])];
  const items: Item[] = [];
  for (const message of messages) {
    if (message.role === "user" || !activity) {
      items.push({ type: "message", key: message.key, message });
      continue;
    }
    const said = rest.findIndex(({ type }) => type === "said");
    items.push(...rest.splice(0, said < 0 ? rest.length : said + 1));
  }
  return [...items, ...rest];
}
