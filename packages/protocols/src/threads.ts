import type { Message } from "@arreio/core";
import { type Chat, notFound, type Placed, type Thread } from "@arreio/runtime";

/** Marks the ids of messages that came from the journal, so that none is taken for a new one when it comes back. */
export const STORED = "arreio:";

/** An agent that the user may not talk to is answered as one that does not exist. */
export function requireAgent(chat: Chat, agent: string): void {
  if (!chat.agents().some(({ name }) => name === agent)) throw notFound("agent");
}

export function headersOf(thread: Thread, { runId }: Placed): Record<string, string> {
  return { "arreio-session": thread.id, "arreio-run": runId };
}

/** What was said, without the reply that is still open: resuming gives that. */
export async function historyOf(thread: Thread | undefined): Promise<(Message & { id: string })[]> {
  if (!thread) return [];
  const latest = await thread.latest();
  const messages = await thread.messages();
  const asked = messages.findLastIndex(({ role, runId }) => role === "user" && runId === latest?.runId);
  return messages
    .filter(({ runId }, index) => !(latest?.isOpen && runId === latest.runId && index > asked))
    .map((message, index) => ({ ...message, id: `${STORED}${message.runId}:${index}` }));
}
