import { z } from "zod";
import { pageQuery, timestamp, userId } from "./common.ts";

export const connection = z
  .object({
    id: z.string(),
    user: z.string(),
    server: z.string().describe("The name of the mcp tool in the config."),
    url: z.string().describe("The only address that its tokens are sent to."),
    issuer: z.string().describe("The authorization server."),
    scopes: z.array(z.string()),
    createdAt: timestamp,
  })
  .meta({ id: "Connection", description: "A user's account at an MCP server." });

export const connectionQuery = pageQuery.extend({ user: userId.optional() });

export type Connection = z.infer<typeof connection>;
