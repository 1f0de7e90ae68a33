import { duration, name, parseJson } from "@arreio/core";
import { z } from "zod";

const program = z.strictObject({
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  cwd: z.string().optional(),
  tenants: z.array(z.string()).optional(),
  idle: duration("24h").prefault("5m"),
});
export type Program = z.infer<typeof program>;
export type Programs = ReadonlyMap<string, Program>;

const ARREIO_MCP_STDIO = z
  .string()
  .default("{}")
  .transform((text, context): Programs => {
    // The parser's own error would quote the text, which may hold keys.
    const { data, error } = z.record(name, program).safeParse(parseJson(text));
    for (const { path, message } of error?.issues ?? []) {
      context.addIssue(
        path.length > 0
          ? `has a bad entry at ${path.join(".")}: ${message}`
          : 'must be JSON such as {"notes": {"command": "notes-server", "args": []}}',
      );
    }
    return new Map(Object.entries(data ?? {}));
  });

export const settings = z.object({ ARREIO_MCP_STDIO }).transform((read) => read.ARREIO_MCP_STDIO);
