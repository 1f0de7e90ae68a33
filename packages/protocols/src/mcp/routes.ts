import { protocolRoute } from "@arreio/runtime";
import { z } from "zod";

const about = { path: "/mcp", access: "member" } as const;

const post = protocolRoute({
  ...about,
  method: "POST",
  summary: "Call the user's agents, as the tools of an MCP server",
  body: z.unknown(),
  handle: async (request) => (await import("./server.ts")).serve(request),
});

/** A client of the previous revision tries this, and takes 405 to mean that there is nothing to listen to. */
const listen = protocolRoute({
  ...about,
  method: "GET",
  summary: "Answers 405: the MCP server sends nothing unasked",
  handle: async () => ({ status: 405, headers: { allow: "POST" } }),
});

export const mcp = [post, listen];
