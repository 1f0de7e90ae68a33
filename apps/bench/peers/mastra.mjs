// Mastra: an agent with message history in Postgres, plain or as a durable agent.
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { createTool } from "@mastra/core/tools";
import { Memory } from "@mastra/memory";
import { PostgresStore } from "@mastra/pg";
import { callTool, durable, instructions, maxSteps, model, modelUrl, tools } from "./agent.mjs";
import { connect, relay, serve } from "./serve.mjs";

/** That of the pool which the store would make for itself. */
const POOL_SIZE = 20;

const plain = new Agent({
  id: "agent",
  name: "Agent",
  instructions,
  model: { id: `custom/${model}`, url: modelUrl, apiKey: "stub" },
  tools: Object.fromEntries(
    tools.map((spec) => [
      spec.name,
      createTool({
        id: spec.name,
        description: spec.description,
        inputSchema: spec.schema,
        requireApproval: spec.approval,
        execute: (input) => callTool(spec, input),
      }),
    ]),
  ),
  memory: new Memory(),
  defaultOptions: { maxSteps },
});

const storage = new PostgresStore({ id: "store", pool: connect({ max: POOL_SIZE }) });
await storage.init();
const mastra = new Mastra({
  agents: { agent: durable ? createDurableAgent({ agent: plain }) : plain },
  storage,
  recovery: { durableAgents: durable ? "auto" : "off" },
});
const agent = mastra.getAgent("agent");
// Mastra's generated server makes this call as it starts.
if (durable) mastra.recoverAllDurableAgents().catch(console.error);

function send(result, response) {
  return relay((durable ? result.output : result).fullStream, response, toEvent);
}

function toEvent({ type, runId, payload }) {
  if (type === "text-delta") return { type, delta: payload.text };
  if (type === "tool-call-approval") return { type: "tool-approval-request", approvalId: runId };
  if (type === "error") return { type, errorText: `${payload.error?.message}` };
}

await serve({
  async say({ session, user, input }, response) {
    // A durable agent would keep the stream open while it waits for an approval.
    const options = { memory: { thread: session, resource: user }, ...(durable && { closeOnSuspend: true }) };
    await send(await agent.stream(input, options), response);
  },
  // For a thread that may be busy. Its answer goes to the thread's subscribers, so this response has none.
  async queue({ session, user, input }, response) {
    await agent.queueMessage(input, { threadId: session, resourceId: user }).accepted;
    await relay([], response, toEvent);
  },
  async approve({ approvalId: runId }, response) {
    await send(await (durable ? agent.resume(runId, { approved: true }) : agent.approveToolCall({ runId })), response);
  },
});
