// The loop that one would write by hand: Fastify, the OpenAI SDK's iterator and three inserts.
// It has no authentication, tenancy, gate or recovery.
import Fastify from "fastify";
import OpenAI from "openai";
import pg from "pg";
import { INSTRUCTIONS, MAX_STEPS, MODEL, TOOL } from "./agent.ts";

const { DATABASE_URL, MODEL_URL, TOOL_URL, PORT } = process.env;
const openai = new OpenAI({ baseURL: MODEL_URL, apiKey: "stub" });
const pool = new pg.Pool({ connectionString: DATABASE_URL, idleTimeoutMillis: 0 });
await pool.query("create table messages (session_id uuid, seq integer, body json, primary key (session_id, seq))");

const app = Fastify();

type Turn = { Params: { id: string }; Body: { input: string; isFirst?: boolean } };

app.post<Turn>("/sessions/:id/turns", async (request, reply) => {
  const messages: OpenAI.ChatCompletionMessageParam[] = [{ role: "system", content: INSTRUCTIONS }];
  if (!request.body.isFirst) {
    const { rows } = await pool.query("select body from messages where session_id = $1 order by seq", [
      request.params.id,
    ]);
    messages.push(...rows.flatMap(({ body }) => body));
  }
  function save(...said: OpenAI.ChatCompletionMessageParam[]) {
    const seq = messages.push(...said);
    return pool.query("insert into messages values ($1, $2, $3)", [request.params.id, seq, JSON.stringify(said)]);
  }
  await save({ role: "user", content: request.body.input });

  reply.hijack();
  const response = reply.raw.writeHead(200, { "content-type": "text/event-stream" });
  const send = (event: object) => response.write(`data: ${JSON.stringify(event)}\n\n`);
  try {
    for (let step = 0; step < MAX_STEPS; step++) {
      const { content, calls } = await callModel(messages, (text) => send({ type: "text.delta", text }));
      if (calls.length === 0) {
        await save({ role: "assistant", content });
        send({ type: "done" });
        break;
      }
      await save({ role: "assistant", content, tool_calls: calls }, ...(await Promise.all(calls.map(callTool))));
    }
  } finally {
    response.end();
  }
});

async function callModel(messages: OpenAI.ChatCompletionMessageParam[], onText: (text: string) => void) {
  const stream = await openai.chat.completions.create({
    model: MODEL,
    messages,
    tools: [{ type: "function", function: TOOL }],
    stream: true,
    stream_options: { include_usage: true },
  });
  let content = "";
  const calls: OpenAI.ChatCompletionMessageFunctionToolCall[] = [];
  for await (const { choices } of stream) {
    const delta = choices[0]?.delta;
    if (delta?.content) {
      content += delta.content;
      onText(delta.content);
    }
    for (const { index, id = "", function: part } of delta?.tool_calls ?? []) {
      calls[index] ??= { id, type: "function", function: { name: part?.name ?? "", arguments: "" } };
      calls[index].function.arguments += part?.arguments ?? "";
    }
  }
  return { content, calls };
}

async function callTool(call: OpenAI.ChatCompletionMessageFunctionToolCall) {
  const response = await fetch(`${TOOL_URL}/${encodeURIComponent(JSON.parse(call.function.arguments).id)}`);
  return { role: "tool" as const, tool_call_id: call.id, content: await response.text() };
}

console.log(`The baseline is listening on ${await app.listen({ host: "127.0.0.1", port: Number(PORT) })}`);
