import { name } from "@arreio/core";
import { type Chat, type Placed, protocolRoute, type Thread } from "@arreio/runtime";
import { z } from "zod";
import { goOn, settle } from "../reply/answers.ts";
import { dataFrame } from "../reply/parts.ts";
import { replyOf } from "../reply/reply.ts";
import { headersOf, historyOf, requireAgent, STORED } from "../threads.ts";
import { AgUiEvents } from "./events.ts";
import { callsIn, type RunInput, resultsIn, resumesIn, runInput, sentIn } from "./input.ts";

export const agUi = protocolRoute({
  method: "POST",
  path: "/agents/:name/ag-ui",
  access: "member",
  summary: "Chat, in AG-UI",
  description:
    "It takes a new user message, and answers to what is pending. With neither it resumes, and with no messages at all it first sends the thread's.",
  params: z.object({ name }),
  body: runInput,
  async handle(request) {
    const { chat, params, body, tenant } = request;
    requireAgent(chat, params.name);
    const { thread, from } = await take(chat, params.name, body);
    const history = body.messages.length === 0 ? await historyOf(thread) : undefined;
    const events = new AgUiEvents(tenant.config, body);

    async function* frames(): AsyncGenerator<string> {
      yield dataFrame(events.started());
      const messages = history?.map(({ id, role, text }) => ({ id, role, content: text }));
      if (messages) yield dataFrame({ type: "MESSAGES_SNAPSHOT", messages });
      if (!thread || !from) return yield dataFrame(events.finished());

      yield dataFrame({ type: "CUSTOM", name: "arreio.run", value: { sessionId: thread.id, runId: from.runId } });
      for await (const parts of replyOf(request, thread, from, { shown: callsIn(body.messages) }))
        yield parts.flatMap((part) => events.of(part).map(dataFrame)).join("");
    }
    return { headers: thread && from && headersOf(thread, from), frames: frames() };
  },
});

/** Takes what is new in the input, and says where the reply starts. Nowhere, if there is nothing to read. */
async function take(chat: Chat, agent: string, input: RunInput): Promise<{ thread?: Thread; from?: Placed }> {
  const { threadId: externalId, messages } = input;
  const resumes = resumesIn(input);
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const message = messages[asked];
  const since = messages.slice(asked + 1);
  const isAnswered = since.some(({ role }) => role !== "system" && role !== "developer");
  const isStored = messages.slice(Math.max(0, asked)).every(({ id }) => id.startsWith(STORED));

  if (message && !isAnswered && !isStored) {
    const sent = sentIn(message, `messages.${asked}`, input);
    const thread = await chat.open(agent, sent, { externalId });
    await settle(thread, [...resumes, ...resultsIn(messages)]);
    return { thread, from: await thread.send(sent) };
  }

  const thread = await chat.find(agent, { externalId });
  if (resumes.length > 0) return goOn(thread, [...resumes, ...resultsIn(since)]);
  if (thread) await settle(thread, resultsIn(since));
  const latest = await thread?.latest();
  const answered = await thread?.after(resultsIn(since).map(({ id }) => id));
  // The journal's own messages lack only a reply that is still open.
  return { thread, from: answered ?? (isStored && !latest?.isOpen ? undefined : latest) };
}
