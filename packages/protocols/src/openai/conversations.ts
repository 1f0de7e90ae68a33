import { randomUUID } from "node:crypto";
import { externalId } from "@arreio/contract";
import { digest, type Said } from "@arreio/core";
import { type Chat, invalidField, type ProtocolRequest, type Thread } from "@arreio/runtime";
import { isConfirmation } from "./confirm.ts";
import type { Turn } from "./request.ts";

// These clients send no id for a conversation. One is known by its text: a history that is what a session last left a
// client with goes on in that session. Any other gets a new session, and is only a claim there.

/** The SDKs give up on a request after 10 minutes, and then send it again. */
const RETRY_WINDOW = "interval '15 minutes'";

const RETRIED = `
  select session_id as id, key from completions where asked = $1 and ($2 or at > now() - ${RETRY_WINDOW})
  order by at desc limit 1`;
const CONTINUED = "select session_id as id from completions where answered = $1 order by at desc limit 1";
const NOTE_ASKED = `
  insert into completions (session_id, asked, key) values ($1, $2, $3)
  on conflict (session_id) do update set asked = $2, key = $3, at = now()`;
const NOTE_ANSWERED = "update completions set answered = $2 where session_id = $1";

export interface Conversation {
  /** Unset for results that no session asked for. */
  thread: Thread | undefined;
  /** What the turn's message is sent under. */
  key: string;
  /** Notes what the client has been told, by which its next request will be known. */
  answered(text: string): Promise<void>;
}

export async function conversationOf(
  { tenant, headers }: Pick<ProtocolRequest, "tenant" | "headers">,
  chat: Chat,
  agent: string,
  { earlier, sent, results }: Turn,
): Promise<Conversation> {
  const query = <Row>(text: string, ...values: unknown[]) => tenant.transaction((tx) => tx.query<Row>(text, values));
  const named = threadIn(headers);
  const given = headers["idempotency-key"] || undefined;
  const isRetry = given !== undefined || Number(headers["x-stainless-retry-count"]) > 0;
  const owner = [chat.user, agent, named];
  const said: Said[] = sent ? [...earlier, { role: "user", text: sent.text }] : earlier;
  const files = sent?.files?.map(({ content }) => digest(content.toString("base64")));
  const asked = digestOf([...owner, given, results, files], said);

  const [retried] = isRetry ? await query<{ id: string; key: string }>(RETRIED, asked, given !== undefined) : [];
  const key = retried?.key ?? (given === undefined ? randomUUID() : digest(given));

  async function find(): Promise<Thread | undefined> {
    if (named !== undefined) return chat.find(agent, { externalId: named });
    if (retried) return chat.find(agent, retried);
    const [continued] = earlier.length > 0 ? await query<{ id: string }>(CONTINUED, digestOf(owner, earlier)) : [];
    const thread = continued && (await chat.find(agent, continued));
    return thread?.isClosed && !isConfirmation(sent?.text ?? "") ? undefined : thread;
  }
  const opening = { externalId: named, earlier, key: given === undefined ? undefined : key };
  const thread = (await find()) ?? (sent && (await chat.open(agent, sent, opening)));
  if (thread) await query(NOTE_ASKED, thread.id, asked, key);

  return {
    thread,
    key,
    answered: async (text) =>
      void (await query(NOTE_ANSWERED, thread?.id, digestOf(owner, [...said, { role: "assistant", text }]))),
  };
}

function threadIn(headers: ProtocolRequest["headers"]): string | undefined {
  const { data, error } = externalId.optional().safeParse(headers["arreio-thread"] || undefined);
  if (error) throw invalidField("Arreio-Thread", "must be at most 256 characters");
  return data;
}

/** Clients trim what they keep, and split or join an assistant's messages around its calls. */
function digestOf(scope: unknown[], said: Said[]): string {
  const spoken = said.map(({ role, text }) => ({ role, text: text.replace(/\s+/g, "") })).filter(({ text }) => text);
  const joined = spoken.map(({ role, text }, index) => (role === spoken[index - 1]?.role ? text : ` ${role} ${text}`));
  return digest(JSON.stringify([scope, joined.join("")]));
}
