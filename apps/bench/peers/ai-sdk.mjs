// The Vercel AI SDK: `streamText` as a UI message stream, which saves the turn's messages when it ends.
import { createOpenAI } from "@ai-sdk/openai";
import {
  convertToModelMessages,
  generateId,
  isStepCount,
  pipeUIMessageStreamToResponse,
  streamText,
  tool,
  toUIMessageStream,
  validateUIMessages,
} from "ai";
import * as agent from "./agent.mjs";
import { connect, serve } from "./serve.mjs";

const model = createOpenAI({ baseURL: agent.modelUrl, apiKey: "stub" }).chat(agent.model);
const tools = Object.fromEntries(
  agent.tools.map((spec) => [
    spec.name,
    tool({
      description: spec.description,
      inputSchema: spec.schema,
      execute: (input) => agent.callTool(spec, input),
    }),
  ]),
);
const toolApproval = Object.fromEntries(
  agent.tools.filter(({ approval }) => approval).map(({ name }) => [name, "user-approval"]),
);

// The SDK leaves the store to its user. A row for each message spares it from writing the whole chat at every turn.
const pool = connect();
await pool.query(
  "create table if not exists messages (session_id uuid, id text, seq bigserial, body json, primary key (session_id, id))",
);

async function load(session) {
  const { rows } = await pool.query("select body from messages where session_id = $1 order by seq", [session]);
  return rows.length === 0 ? [] : validateUIMessages({ messages: rows.map(({ body }) => body), tools });
}

async function save(session, messages) {
  await pool.query(
    `insert into messages (session_id, id, body) select $1, body->>'id', body from json_array_elements($2) as body
     on conflict (session_id, id) do update set body = excluded.body`,
    [session, JSON.stringify(messages)],
  );
}

/** The last of the messages is new or changed. */
async function run(session, messages, response) {
  const result = streamText({
    model,
    instructions: agent.instructions,
    messages: await convertToModelMessages(messages),
    tools,
    toolApproval,
    stopWhen: isStepCount(agent.maxSteps),
    telemetry: { isEnabled: false },
  });
  const stream = toUIMessageStream({
    stream: result.stream,
    originalMessages: messages,
    generateMessageId: generateId,
    onEnd: (ended) => save(session, ended.messages.slice(messages.length - 1)),
  });
  await pipeUIMessageStreamToResponse({ response, stream });
}

await serve({
  async say({ session, input }, response) {
    const message = { id: generateId(), role: "user", parts: [{ type: "text", text: input }] };
    await run(session, [...(await load(session)), message], response);
  },
  // What `addToolApprovalResponse` does in a browser, but to the stored chat, so that a settled approval is refused.
  async approve({ session, approvalId }, response) {
    const messages = await load(session);
    const part = messages.at(-1)?.parts.find(({ approval }) => approval?.id === approvalId);
    if (part?.state !== "approval-requested") throw new Error("No such approval is pending.");
    Object.assign(part, { state: "approval-responded", approval: { ...part.approval, approved: true } });
    await run(session, messages, response);
  },
});
