import { ADMIN_ROLE, dangling } from "@arreio/core";
import type { Capability, ToolType } from "@arreio/runtime";
import type { Runner } from "./runner.ts";
import { type SqlSpec, sqlSchema } from "./schema.ts";

const sqlTool: ToolType<SqlSpec> = {
  type: "sql",
  schema: sqlSchema,
  *problems({ tables }, { roles }) {
    const known = [ADMIN_ROLE, ...Object.keys(roles)];
    for (const role of Object.keys(tables)) yield* dangling(["tables", role], role, "role", known);
  },
  start() {
    let loaded: Promise<Runner> | undefined;
    const runner = () => (loaded ??= import("./runner.ts").then(({ Runner }) => new Runner()));
    return { run: async (call) => (await runner()).run(call), close: async () => (await loaded)?.close() };
  },
};

export const sql: Capability = { toolTypes: [sqlTool] };
