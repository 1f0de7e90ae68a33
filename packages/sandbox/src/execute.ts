import type { ToolCall } from "@arreio/runtime";
import type { Limits, RunJob } from "./backend.ts";
import { filesIn, isLent } from "./files-in.ts";
import type { CodeInput, CodeResult, CodeSpec } from "./schema.ts";
import { loadWorkspace } from "./tables.ts";
import { type Changes, changesBetween, isFitPath, sizeOf, whyTooMuch } from "./workspace.ts";

/** What came of a call's code. None of it has been kept yet. */
export interface Executed {
  result: CodeResult;
  /** Nothing, if the workspace is to stay as it was. */
  changes?: Changes;
}

/** Runs a call's code on a copy of its session's files. */
export async function execute(call: ToolCall<CodeSpec>, runJob: RunJob, limits: Limits): Promise<Executed> {
  const { tenant, run, spec, signal } = call;
  const { code, language = "python", results = [] } = call.input as CodeInput;
  const kept = await tenant.transaction((tx) => loadWorkspace(tx, run.sessionId));
  const { lent, notes } = await filesIn(call, results, limits.workspaceBytes);
  const before = new Map([...kept, ...lent]);

  const { error, value, output, truncated, workspace } = await runJob({
    language: spec.sandbox === "vm" ? language : "javascript",
    code,
    workspace: before,
    limits: {
      ...limits,
      workspaceBytes: limits.workspaceBytes + sizeOf(lent),
      workspaceFiles: limits.workspaceFiles + lent.size,
    },
    reads: { names: run.reads().map(({ name }) => name), call: run.read },
    signal,
  });
  const result = { error, value, output: output || undefined, truncated: truncated || undefined, notes };
  if (!workspace) return { result: { ...result, notes: [...notes, "No change to any file was kept."] } };

  const after = new Map([...workspace].filter(([path]) => !isLent(path) && isFitPath(path)));
  const [lost] = [...changesBetween(before, workspace).written.keys()].filter((path) => !after.has(path));
  if (lost) notes.push(`${JSON.stringify(lost)} was not kept, nor is anything in attachments/ or results/.`);
  // The code may have taken the room of the files that it was lent.
  const why = whyTooMuch(after.size, sizeOf(after), limits);
  if (why && (after.size > kept.size || sizeOf(after) > sizeOf(kept)))
    return { result: { ...result, error: `${why} No change to any file was kept.` } };
  return { result, changes: changesBetween(kept, after) };
}
