import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { MAX_FILE_BYTES } from "@arreio/contract";
import { type GuardRule, screen } from "@arreio/core";
import type { ToolCall, Transfer } from "@arreio/runtime";
import type { Workspace } from "./backend.ts";
import { MB } from "./workspace.ts";

const OUTPUTS = "outputs/";
const MAX_FILES = 20;
/** Rules run on the server's own thread. */
const MAX_SCREENED_BYTES = MB;

/** What is to be given to the user, of the files that a call wrote. */
export function filesOut({ run, tenant }: ToolCall, written: Workspace): { files: Transfer[]; notes: string[] } {
  // A file is the agent's output as much as an answer is, and so must pass the old and the present rules.
  const lists = new Set(
    [run.pinned, tenant.config].map(({ agents }) => agents.get(run.agent)?.guardrails.output ?? []),
  );
  const rules = [...lists].filter(({ length }) => length > 0);
  const outputs = [...written].filter(([path]) => path.startsWith(OUTPUTS));
  const files: Transfer[] = [];
  const notes: string[] = [];
  let room = MAX_SCREENED_BYTES;

  for (const [path, content] of outputs.slice(0, MAX_FILES)) {
    const file = { name: posix.basename(path), type: "application/octet-stream", content };
    const why = whyWithheld(file, rules, room);
    room -= content.length <= room ? content.length : 0;
    if (why) notes.push(notGiven(path, why));
    else files.push(file);
  }
  if (outputs.length > MAX_FILES)
    notes.push(`One call can give the user ${MAX_FILES} files, so ${outputs.length - MAX_FILES} were not given.`);
  return { files, notes };
}

export function notGiven(name: string, why: string): string {
  return `${name} was not given to the user. ${why}`;
}

function whyWithheld({ name, content }: Transfer, rules: (readonly GuardRule[])[], room: number): string | undefined {
  if (content.length > MAX_FILE_BYTES) return `A file can have at most ${MAX_FILE_BYTES / MB} MB.`;
  if (rules.length === 0) return undefined;
  if (content.length > room || !isUtf8(content) || content.includes(0))
    return `This agent's rules must read what it gives, which is at most ${MAX_SCREENED_BYTES / MB} MB of UTF-8 text in one call.`;
  const isMatched = rules.some((list) => {
    const { blocked, redacted } = screen(list, `${name}\n${content}`);
    return blocked !== undefined || redacted.length > 0;
  });
  return isMatched ? "It matched a rule of this agent." : undefined;
}
