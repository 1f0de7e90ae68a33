import { posix } from "node:path";
import type { Attachment } from "@arreio/core";
import type { ToolCall } from "@arreio/runtime";
import type { Workspace } from "./backend.ts";
import { isFitPath, MB } from "./workspace.ts";

const LENT = /^(attachments|results)(\/|$)/;

/** These folders are filled for each call and never stored, so that a file which its user deletes is gone from here too. */
export function isLent(path: string): boolean {
  return LENT.test(path);
}

/** The results that a call names and then the session's attachments, newest first, as far as they fit in `maxBytes`. */
export async function filesIn(
  { run, tenant }: ToolCall,
  handles: string[],
  maxBytes: number,
): Promise<{ lent: Workspace; notes: string[] }> {
  const lent = new Map<string, Buffer>();
  const notes: string[] = [];
  let room = maxBytes;
  const lend = (path: string, content: Buffer) => {
    if (content.length > room)
      return void notes.push(`${path} was left out: attachments and results can take ${maxBytes / MB} MB in all.`);
    room -= content.length;
    lent.set(path, content);
  };

  for (const handle of new Set(handles)) {
    const result = await run.result(handle);
    if (result === undefined) notes.push(`This conversation has no result ${JSON.stringify(handle)}.`);
    else lend(`results/${handle}`, Buffer.from(typeof result === "string" ? result : JSON.stringify(result)));
  }
  const hasRules = [run.pinned, tenant.config].some(({ agents }) => agents.get(run.agent)?.guardrails.input.length);
  for (const file of run.files.toReversed()) {
    if (file.unread && hasRules) {
      notes.push(`The attachment ${JSON.stringify(file.name)} was left out: this agent's rules could not read it.`);
      continue;
    }
    const content = await tenant.transaction((tx) => tenant.files.content(tx, run.user.id, file.id));
    if (content) lend(pathFor(file, lent), content);
  }
  return { lent, notes };
}

/** The newest file of a name has that name, since it is likely the correction of the others. */
function pathFor({ id, name }: Attachment, taken: Workspace): string {
  const isFree = (path: string) => isFitPath(path) && !taken.has(path);
  const names = [name, `${id}-${name}`, id + posix.extname(name)];
  return names.map((each) => `attachments/${each}`).find(isFree) ?? `attachments/${id}`;
}
