// The agent to run, as src/peers/peer.ts describes it, and the call that its tools make.
import { z } from "zod";

const agent = JSON.parse(process.env.AGENT);
export const { model, modelUrl, instructions, maxSteps, durable } = agent;
/** With Zod schemas, as in the docs of every peer. */
export const tools = agent.tools.map((tool) => ({ ...tool, schema: z.fromJSONSchema(tool.parameters) }));

export async function callTool({ method, url }, input) {
  const response =
    method === "GET"
      ? await fetch(`${url}/${encodeURIComponent(input.id)}`)
      : await fetch(url, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(input) });
  return response.json();
}
