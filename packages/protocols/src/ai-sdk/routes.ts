import { externalId } from "@arreio/contract";
import { name } from "@arreio/core";
import { invalidField, type Placed, type ProtocolAnswer, protocolRoute, type Thread } from "@arreio/runtime";
import { z } from "zod";
import { goOn, settle } from "../reply/answers.ts";
import { replyId } from "../reply/parts.ts";
import { type Reader, replyOf } from "../reply/reply.ts";
import { headersOf, historyOf, requireAgent } from "../threads.ts";
import { uiMessageStream } from "./chunks.ts";
import { answersIn, callsIn, chatRequest, sentIn, type UiMessage } from "./messages.ts";
import { withAnswerableSteps } from "./steps.ts";

const PATH = "/agents/:name/ai-sdk";
/** Of one message. */
const MAX_REGENERATIONS = 20;
const chatParams = z.object({ name, id: externalId });

const send = protocolRoute({
  method: "POST",
  path: PATH,
  access: "member",
  summary: "Chat, in the AI SDK's UI message stream",
  description: "It takes the last user message, and answers to what is pending. The rest of the history is ignored.",
  params: z.object({ name }),
  body: chatRequest,
  async handle(request) {
    const { chat, params, body } = request;
    const { id: externalId, messages, messageId, trigger, tier } = body;
    requireAgent(chat, params.name);
    const named = trigger === "regenerate-message" ? -1 : messages.findLastIndex(({ id }) => id === messageId);
    const index = named < 0 ? messages.length - 1 : named;
    const message = messages[index];

    if (message?.role !== "user") {
      const answers = message ? answersIn(message) : [];
      if (!message || answers.length === 0)
        throw invalidField("messages", "must end with a user's message, an approval's answer or a tool's output");
      const { thread, from } = await goOn(await chat.find(params.name, { externalId }), answers);
      return stream(request, thread, from, message);
    }

    const sent = { ...sentIn(message, `messages.${index}`), tier };
    const thread = await chat.open(params.name, sent, { externalId });
    await settle(thread, messages.flatMap(answersIn));
    let placed = await thread.send(sent);
    // Clients also regenerate after a broken connection, so a run that is under way or has acted is only read again.
    for (let tries = 1; trigger === "regenerate-message" && placed.isRepeat && tries <= MAX_REGENERATIONS; tries++) {
      if ((await thread.run(placed.runId)).status !== "ended" || (await thread.hasActed(placed))) break;
      placed = await thread.send({ ...sent, key: `${sent.key}/${tries}` });
    }
    return stream(request, thread, placed);
  },
});

const resume = protocolRoute({
  method: "GET",
  path: `${PATH}/:id/stream`,
  access: "member",
  summary: "Resume a chat's open reply, from its start",
  description: "Answers 204 if it has none.",
  params: chatParams,
  async handle(request) {
    const { chat, params } = request;
    requireAgent(chat, params.name);
    const thread = await chat.find(params.name, { externalId: params.id });
    const latest = await thread?.latest();
    return thread && latest?.isOpen ? stream(request, thread, latest) : { status: 204 };
  },
});

const history = protocolRoute({
  method: "GET",
  path: `${PATH}/:id/messages`,
  access: "member",
  summary: "Read a chat's text, as the AI SDK's UI messages",
  params: chatParams,
  async handle({ chat, params }) {
    requireAgent(chat, params.name);
    const messages = await historyOf(await chat.find(params.name, { externalId: params.id }));
    return {
      json: messages.map(({ id, role, text, runId }) => ({
        id,
        role,
        metadata: { runId },
        parts: [{ type: "text", text }],
      })),
    };
  },
});

/** With `message`, it goes on in that one, which the client has. */
function stream(reader: Reader, thread: Thread, from: Placed, message?: UiMessage): ProtocolAnswer {
  const reply = replyOf(reader, thread, from, { shown: message && callsIn(message) });
  const start = {
    messageId: message ? undefined : replyId(from),
    messageMetadata: { sessionId: thread.id, runId: from.runId, status: "running" },
  };
  return {
    headers: { ...headersOf(thread, from), "x-vercel-ai-ui-message-stream": "v1" },
    frames: uiMessageStream(reader.tenant.config, start, withAnswerableSteps(reply, message)),
  };
}

export const aiSdk = [send, resume, history];
