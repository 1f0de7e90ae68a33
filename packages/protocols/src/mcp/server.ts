import type { ProtocolAnswer, ProtocolRequest } from "@arreio/runtime";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { askAgent, question } from "./tool.ts";

/** Each request gets a server of its own, with its user's agents, so that any process can answer it. */
export async function serve(request: ProtocolRequest): Promise<ProtocolAnswer> {
  const { chat, headers, body, signal, version } = request;
  const build = () => {
    const server = new McpServer({ name: "arreio", version }, { capabilities: { tools: { listChanged: false } } });
    for (const { name, description = `Talks to the agent ${name}.` } of chat.agents())
      server.registerTool(name, { description, inputSchema: question }, (input, context) =>
        askAgent(request, name, input, context),
      );
    return server;
  };
  // As a stream, so that heartbeats keep a long call's connection open.
  const handler = createMcpHandler(build, { responseMode: "sse", keepAliveMs: 0 });
  const passed = Object.entries(headers).filter(([name]) => /^(accept|content-type|mcp-.*)$/.test(name));
  const incoming = new Request("http://arreio/v1/mcp", {
    method: "POST",
    headers: passed as [string, string][],
    signal,
  });
  const response = await handler.fetch(incoming, { parsedBody: body });

  if (response.body && response.headers.get("content-type")?.startsWith("text/event-stream"))
    return { frames: response.body.pipeThrough(new TextDecoderStream(), { signal }) };
  return { status: response.status, json: response.body ? await response.json() : undefined };
}
