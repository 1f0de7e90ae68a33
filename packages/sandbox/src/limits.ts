import type { ConfigProblem } from "@arreio/core";
import type { Limits } from "./backend.ts";
import { type CodeSpec, SANDBOXES } from "./schema.ts";
import type { CodeSettings } from "./settings.ts";
import { MB } from "./workspace.ts";

const MAX_WORKSPACE_FILES = 1_000;

/** A default, or a limit that was stored before its ceiling was lowered, is brought down to that. */
export function limitsOf({ sandbox, limits }: CodeSpec, { ceilings, workspaceBytes }: CodeSettings): Limits {
  const bounded = (key: keyof typeof ceilings) =>
    Math.min(limits[key] ?? SANDBOXES[sandbox].limits[key], ceilings[key]);
  return {
    timeMs: bounded("time"),
    memoryBytes: bounded("memoryMb") * MB,
    outputBytes: bounded("outputKb") * 1024,
    workspaceBytes,
    workspaceFiles: MAX_WORKSPACE_FILES,
  };
}

export function* overCeilings({ limits }: CodeSpec, { ceilings }: CodeSettings): Generator<ConfigProblem> {
  const settings = [
    ["time", `ARREIO_CODE_MAX_SECONDS is ${ceilings.time / 1000}`],
    ["memoryMb", `ARREIO_CODE_MAX_MEMORY_MB is ${ceilings.memoryMb}`],
    ["outputKb", `ARREIO_CODE_MAX_OUTPUT_KB is ${ceilings.outputKb}`],
  ] as const;
  for (const [key, setting] of settings) {
    if ((limits[key] ?? 0) > ceilings[key])
      yield { path: ["limits", key], message: `is more than this server allows: its ${setting}` };
  }
}
