// The hand-written loop, with a tool that has an effect. It saves what the turn's baseline saves, and as early: the
// message, the call with its result, and the answer. It has no approvals or recovery.
import Fastify from "fastify";
import OpenAI from "openai";
import pg from "pg";
import type { PeerAgent } from "../peers/peer.ts";

type Message = OpenAI.ChatCompletionMessageParam;

const { DATABASE_URL, AGENT = "", PORT } = process.env;
const agent: PeerAgent = JSON.parse(AGENT);
const tools = agent.tools.filter(({ approval }) => !approval);
const offered = tools.map(({ name, description, parameters }) => ({
  type: "function" as const,
  function: { name, description, parameters: { ...parameters } },
}));
const openai = new OpenAI({ baseURL: agent.modelUrl, apiKey: "stub" });
const pool = new pg.Pool({ connectionString: DATABASE_URL });
await pool.query(
  "create table if not exists messages (session_id uuid, seq bigserial, body json, primary key (session_id, seq))",
);

const app = Fastify();

app.post<{ Params: { id: string }; Body: { input: string } }>("/sessions/:id/say", async ({ params, body }, reply) => {
  const { rows } = await pool.query("select body from messages where session_id = $1 order by seq", [params.id]);
  const messages: Message[] = [{ role: "system", content: agent.instructions }, ...rows.flatMap((row) => row.body)];
  function save(...said: Message[]) {
    messages.push(...said);
    return pool.query("insert into messages (session_id, body) values ($1, $2)", [params.id, JSON.stringify(said)]);
  }
  await save({ role: "user", content: body.input });

  for (let step = 0; step < agent.maxSteps; step++) {
    const stream = openai.chat.completions.stream({ model: agent.model, messages, tools: offered });
    const { content, tool_calls: calls = [] } = await stream.finalMessage();
    if (calls.length === 0) {
      await save({ role: "assistant", content });
      // The verdicts come from the model and the bank, so the client needs only the end.
      return reply.type("text/event-stream").send(`data: ${JSON.stringify({ type: "finish" })}\n\n`);
    }
    await save({ role: "assistant", content, tool_calls: calls }, ...(await Promise.all(calls.map(callTool))));
  }
  throw new Error("The turn took too many steps.");
});

async function callTool(call: OpenAI.ChatCompletionMessageToolCall): Promise<Message> {
  const tool = call.type === "function" && tools.find(({ name }) => name === call.function.name);
  if (!tool) throw new Error("The model called an unknown tool.");
  const headers = { "content-type": "application/json" };
  const response = await fetch(tool.url, { method: tool.method, headers, body: call.function.arguments });
  return { role: "tool", tool_call_id: call.id, content: await response.text() };
}

console.log(`The baseline is listening on ${await app.listen({ host: "127.0.0.1", port: Number(PORT) })}`);
