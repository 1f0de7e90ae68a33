import type { ToolType } from "@arreio/runtime";
import type { Runner } from "./runner.ts";
import { type McpSpec, mcpSchema } from "./schema.ts";
import { type Programs, settings } from "./settings.ts";

export const mcpTool: ToolType<McpSpec, Programs> = {
  type: "mcp",
  schema: mcpSchema,
  settings,
  start({ settings: programs }) {
    // The SDK is large, and most servers never need it.
    let loaded: Promise<Runner> | undefined;
    const runner = () => (loaded ??= import("./runner.ts").then(({ Runner }) => new Runner(programs)));
    return {
      run: async (call) => (await runner()).run(call),
      list: async (inquiry) => (await runner()).list(inquiry),
      *lacks({ stdio }) {
        if (stdio === undefined || programs.has(stdio)) return;
        yield { path: ["stdio"], message: "is not a server that the operator has defined in ARREIO_MCP_STDIO" };
      },
      close: async () => (await loaded)?.close(),
    };
  },
};
