import { z } from "zod";

export const CONNECT_PATH = "/mcp/connect";
export const CALLBACK_PATH = "/mcp/callback";

const text = z.string().optional();
/** What an authorization server puts in the callback's query. */
export const answer = z.object({ state: text, code: text, iss: text, error: text });
export type Answer = z.infer<typeof answer>;
