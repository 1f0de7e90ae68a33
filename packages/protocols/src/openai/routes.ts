import type { Agent } from "@arreio/contract";
import { type Chat, protocolRoute, Refusal } from "@arreio/runtime";
import { z } from "zod";
import { goOn } from "../reply/answers.ts";
import { replyId } from "../reply/parts.ts";
import { replyOf } from "../reply/reply.ts";
import { headersOf } from "../threads.ts";
import { type Completing, completion, completionChunks, errorBody } from "./completion.ts";
import { confirmationIn } from "./confirm.ts";
import { type Conversation, conversationOf } from "./conversations.ts";
import { completionRequest, type Turn, turnIn } from "./request.ts";

const about = { access: "anyone", errorBody } as const;

const listModels = protocolRoute({
  ...about,
  method: "GET",
  path: "/models",
  summary: "List the caller's agents, as OpenAI's models",
  handle: async ({ chat }) => ({ json: { object: "list", data: chat.agents().map(asModel) } }),
});

const getModel = protocolRoute({
  ...about,
  method: "GET",
  path: "/models/:id",
  summary: "Read an agent, as one of OpenAI's models",
  params: z.object({ id: z.string() }),
  handle: async ({ chat, params }) => ({ json: asModel(agentOf(chat, params.id)) }),
});

const complete = protocolRoute({
  ...about,
  method: "POST",
  path: "/chat/completions",
  summary: "Chat, in OpenAI's Chat Completions",
  description: "Of the history it takes only user and assistant text, as untrusted. Sampling settings are ignored.",
  body: completionRequest,
  async handle(request) {
    const { body, tenant } = request;
    const chat = request.chat.user === undefined && body.user ? await request.chat.as(body.user) : request.chat;
    const { name } = agentOf(chat, body.model);
    const turn = turnIn(body);
    const conversation = await conversationOf(request, chat, name, turn);
    const { thread, from } = await take(conversation, turn);

    const canRun = (tool: string) => body.tools?.some((offered) => offered.function?.name === tool) ?? false;
    const completing: Completing = {
      config: tenant.config,
      head: { id: `chatcmpl-${replyId(from)}`, created: Math.floor(Date.now() / 1000), model: name },
      reply: replyOf(request, thread, from, { canRun }),
      finish: (text) => conversation.answered(text).then(() => thread.run(from.runId)),
    };
    const headers = headersOf(thread, from);
    if (!body.stream) return { headers, json: await completion(completing) };
    return { headers, frames: completionChunks(completing, body.stream_options?.include_usage ?? false) };
  },
});

async function take({ thread, key }: Conversation, { sent, results = [] }: Turn) {
  if (!thread || !sent) return goOn(thread, results);
  const confirmation = await confirmationIn(thread, sent.text);
  return confirmation ? goOn(thread, [confirmation]) : { thread, from: await thread.send({ ...sent, key }) };
}

function agentOf(chat: Chat, model: string): Agent {
  const agent = chat.agents().find(({ name }) => name === model);
  if (!agent) throw new Refusal(404, "model_not_found", "There is no such agent. GET /v1/models lists them.");
  return agent;
}

function asModel({ name, description }: Agent) {
  return { id: name, object: "model", created: 0, owned_by: "arreio", description };
}

export const openAi = [listModels, getModel, complete];
