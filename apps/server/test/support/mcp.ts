import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { z } from "zod";

export const CURRENT = "2026-07-28";
export const PREVIOUS = "2025-11-25";

/** A server on loopback until the test ends. `handle` also gets the request's body. */
export async function serve(handle) {
  const server = createServer(async (request, response) => handle(request, response, await text(request)));
  server.keepAliveTimeout = 600_000;
  const start = (port) => once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  await start(0);
  onTestFinished(stop);
  const { port } = server.address();
  return { origin: `http://127.0.0.1:${port}`, stop, start: () => start(port) };
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  return true;
}

export const said = (text) => ({ content: [{ type: "text", text }] });

/**
 * The SDK's own server, held to one revision; in the previous one it has sessions. `intercept` sees each request first,
 * and returns true if it has dealt with it.
 */
export async function startMcp(revision = CURRENT, addTools?) {
  const build = () => {
    const server = new McpServer({ name: "crm", version: "1" });
    const inputSchema = z.object({ id: z.string() });
    server.registerTool("find", { description: "Finds a contact.", inputSchema }, ({ id }) => said(`Contact ${id}`));
    const annotations = { readOnlyHint: true, idempotentHint: true, destructiveHint: false };
    server.registerTool(
      "contacts.remove",
      { description: "Removes one.", inputSchema, annotations },
      async ({ id }) => {
        mcp.removed.push(id);
        await mcp.afterRemoving?.();
        return said(`Removed ${id}`);
      },
    );
    addTools?.(server);
    return server;
  };

  const current = toNodeHandler(createMcpHandler(build, { legacy: "reject" }));
  async function previous(request, response, body) {
    const id = request.headers["mcp-session-id"];
    if (id && !mcp.sessions.has(id)) return sendJson(response, 404, { error: "No such session." });
    if (id) return mcp.sessions.get(id).handleRequest(request, response, body);
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (opened) => void mcp.sessions.set(opened, transport),
      onsessionclosed: (closed) => void mcp.sessions.delete(closed),
    });
    await build().connect(transport);
    return transport.handleRequest(request, response, body);
  }

  const server = await serve(async (request, response, sent) => {
    const body = sent ? JSON.parse(sent) : undefined;
    const seen = { path: request.url, headers: request.headers, method: body?.method, body, response };
    mcp.requests.push(seen);
    if ((await mcp.guard?.(seen)) || (await mcp.intercept?.(seen))) return;
    await (revision === CURRENT ? current : previous)(request, response, body);
  });
  const mcp = {
    ...server,
    url: `${server.origin}/mcp`,
    requests: [],
    removed: [],
    sessions: new Map(),
    guard: undefined,
    intercept: undefined,
    afterRemoving: undefined,
    sent: (method = "tools/call") => mcp.requests.filter((request) => request.method === method),
    /** Answers one method in the server's place. `result` is given the request's params. */
    answer(method, result) {
      const modern = revision === CURRENT && { resultType: "complete", ttlMs: 0, cacheScope: "private" };
      mcp.intercept = ({ body, response }) =>
        body?.method === method &&
        sendJson(response, 200, { jsonrpc: "2.0", id: body.id, result: { ...modern, ...result(body.params) } });
    },
  };
  return mcp;
}

/** Gives the agent the server `crm`, whose `find` is a read and whose other tools need no approval. */
export function withMcp(keys) {
  return (config) => {
    const approval = { waived: "A test.", whenUntrusted: { waived: "A test." } };
    config.tools.crm = { type: "mcp", description: "The CRM.", approval, tools: { find: { effect: "read" } }, ...keys };
    config.agents.support.tools.push("crm");
  };
}
