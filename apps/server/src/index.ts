import type * as Arreio from "./arreio.d.ts";

export { defineTool, ToolError } from "./tools/define.ts";

/** The server is loaded only here, so that a module of tools does not pay for it. */
export const createServer: typeof Arreio.createServer = async ({ tools = [], env = process.env, role } = {}) => {
  const [{ startServer }, { readSettings }] = await Promise.all([import("./server.ts"), import("./settings.ts")]);
  const { url, close } = await startServer({ ...readSettings(env), tools }, role);
  return { url, close };
};
