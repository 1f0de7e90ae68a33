import type { ToolCall } from "@arreio/runtime";
import type { Executed } from "./execute.ts";
import { filesOut, notGiven } from "./files-out.ts";
import type { CodeResult } from "./schema.ts";
import { applyChanges, findResult, holdSession, keepResult } from "./tables.ts";

/**
 * Keeps a call's changes, the files that it gives the user and its result, all or none. If another attempt at the call
 * got there first, this one changes nothing and has that one's result.
 */
export function commit(call: ToolCall, { result, changes }: Executed): Promise<CodeResult> {
  const { id, tenant, run } = call;
  const out = filesOut(call, changes?.written ?? new Map());

  return tenant.transaction(async (tx) => {
    if (!(await holdSession(tx, run.sessionId))) return { error: "The session has been deleted." };
    const earlier = await findResult(tx, run.sessionId, id);
    if (earlier) return earlier;

    const files: CodeResult["files"] = [];
    const notes = [...(result.notes ?? []), ...out.notes];
    for (const file of out.files) {
      const added = await tenant.files.add(tx, run.user.id, file);
      if ("error" in added) notes.push(notGiven(file.name, added.error));
      else files.push({ id: added.id, name: file.name, size: file.content.length });
    }
    const whole = {
      ...result,
      files: files.length > 0 ? files : undefined,
      notes: notes.length > 0 ? notes : undefined,
    };
    if (changes) applyChanges(tx, run.sessionId, changes);
    keepResult(tx, run.sessionId, id, whole);
    return whole;
  });
}
