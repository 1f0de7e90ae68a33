// LangGraph JS: a model node and a tool node, with the Postgres checkpointer.
import { SystemMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command, interrupt, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { ChatOpenAICompletions } from "@langchain/openai";
import * as agent from "./agent.mjs";
import { connect, relay, serve } from "./serve.mjs";

const tools = agent.tools.map((spec) =>
  tool((input) => (spec.approval && !interrupt(input) ? "Rejected." : agent.callTool(spec, input)), {
    name: spec.name,
    description: spec.description,
    schema: spec.schema,
  }),
);
const model = new ChatOpenAICompletions({
  model: agent.model,
  apiKey: "stub",
  configuration: { baseURL: agent.modelUrl },
}).bindTools(tools);
const system = new SystemMessage(agent.instructions);

const checkpointer = new PostgresSaver(connect());
await checkpointer.setup();

const graph = new StateGraph(MessagesAnnotation)
  .addNode("model", async ({ messages }) => ({ messages: [await model.invoke([system, ...messages])] }))
  .addNode("tools", new ToolNode(tools))
  .addEdge(START, "model")
  .addConditionalEdges("model", toolsCondition)
  .addEdge("tools", "model")
  .compile({ checkpointer });

// Interrupts come as updates, which an agent without approvals need not pay for.
const streamMode = agent.tools.some(({ approval }) => approval) ? ["messages", "updates"] : ["messages"];

async function run(session, input, response) {
  const chunks = await graph.stream(input, {
    configurable: { thread_id: session },
    streamMode,
    // Each of the agent's steps is two of the graph's.
    recursionLimit: 2 * agent.maxSteps,
    // The default, "async", goes on while a checkpoint is still being written.
    durability: agent.durable ? "sync" : "async",
  });
  await relay(chunks, response, toEvent);
}

function toEvent([mode, chunk]) {
  if (mode === "updates") {
    return chunk.__interrupt__ && { type: "tool-approval-request", approvalId: chunk.__interrupt__[0].id };
  }
  const [{ content }, { langgraph_node }] = chunk;
  return langgraph_node === "model" && content && { type: "text-delta", delta: content };
}

await serve({
  say: ({ session, input }, response) => run(session, { messages: [{ role: "user", content: input }] }, response),
  approve: ({ session, approvalId }, response) =>
    run(session, new Command({ resume: { [approvalId]: true } }), response),
  // With no input, a thread goes on from its last checkpoint.
  resume: ({ session }, response) => run(session, null, response),
});
