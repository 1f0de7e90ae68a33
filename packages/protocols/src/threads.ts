import type { Message } from "@arreio/core";
import { type Chat, invalidField, notFound, type Placed, type Thread, type Transfer } from "@arreio/runtime";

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

const DATA_URL = /^data:([^;,]*)(?:;[^;,]*){0,5};base64,/;
/** Node's decoder would pass over these, and give other bytes than were meant. */
const NOT_BASE64 = /[^\w+/=\s-]/;

/** A file at any other address is never fetched. */
export function inlineFile(url: string | undefined, name: string | undefined, path: string): Transfer {
  const [head, type = ""] = DATA_URL.exec(url ?? "") ?? [];
  if (!url || !head) throw invalidField(path, "must carry its file inline, as a data URL in base64");
  const encoded = url.slice(head.length);
  if (NOT_BASE64.test(encoded)) throw invalidField(path, "is not valid base64");
  return { name: name ?? "file", type, content: Buffer.from(encoded, "base64") };
}

/** Of a message whose content is text, or a list of parts. */
export function textIn({ content }: { content?: string | { text?: string | null }[] | null }): string {
  return typeof content === "string" ? content : (content ?? []).flatMap(({ text }) => text ?? []).join("\n\n");
}
