import { existsSync } from "node:fs";
import { join } from "node:path";
import { StartupError } from "@arreio/store";
import type { ToolDefinition } from "../arreio.d.ts";
import { ROOT } from "../root.ts";
import { defineTool, isTool } from "./define.ts";
import { functions } from "./functions.ts";
import { Toolbox } from "./toolbox.ts";

/** A toolbox with the operator's tools: those that the module at `file` exports, and those `given` by its program. */
export async function loadToolbox(file: string | undefined, given: ToolDefinition[] = []): Promise<Toolbox> {
  const tools = [...new Set([...(file ? await toolsOf(file) : []), ...given])].map(defineTool);
  const twice = tools.find(({ name }, index) => tools.findIndex((other) => other.name === name) < index);
  if (twice) throw new StartupError(`Two tools are named ${twice.name}.`);
  return new Toolbox(functions(tools));
}

async function toolsOf(file: string): Promise<ToolDefinition[]> {
  if (!existsSync(file)) throw new StartupError(`ARREIO_TOOLS names ${file}, which does not exist.`);
  const { createJiti } = await import("jiti");
  // The alias serves a module that has no copy of this package beside it, as under a global install.
  const alias = { arreio: join(ROOT, "dist", "index.js") };
  const exported = await createJiti(file, { alias, fsCache: false, interopDefault: false })
    .import<object>(file)
    .catch((cause) => {
      throw new StartupError(`ARREIO_TOOLS cannot be loaded from ${file}: ${cause?.message ?? cause}`, { cause });
    });
  const tools = Object.values(exported).flat().filter(isTool);
  if (tools.length === 0) throw new StartupError(`ARREIO_TOOLS names ${file}, which exports nothing from defineTool.`);
  return tools;
}
