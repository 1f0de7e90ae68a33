import type { Config } from "@arreio/core";
import type { AskedApproval, Thread } from "@arreio/runtime";
import { noticesOf, waitNotice } from "../notices.ts";
import type { Answer } from "../reply/answers.ts";
import type { Pause } from "../reply/parts.ts";

// This protocol has no approvals. A user confirms their own call by a message that is a word and its code, and no more.

const CODE_CHARS = 8;
const COMMAND = new RegExp(`^\\s*(approve|reject) +([0-9a-f]{${CODE_CHARS}})\\s*$`, "i");

const codeOf = (approvalId: string) => approvalId.slice(-CODE_CHARS);

export const isConfirmation = (text: string) => COMMAND.test(text);

/** A code whose approval is over, as when the request is a retry, only asks how its run went on. */
export async function confirmationIn(thread: Thread, text: string): Promise<Answer | undefined> {
  const [, word, code] = COMMAND.exec(text.toLowerCase()) ?? [];
  if (!code) return undefined;
  const waits = (await thread.waiting()).flatMap((waiting) => waiting.for);
  const wait = waits.find(({ id, isOwn }) => isOwn && codeOf(id) === code);
  if (wait) return { id: wait.id, decision: { approved: word === "approve" } };
  const past = (await thread.approvalIds()).findLast((id) => codeOf(id) === code);
  return past === undefined ? undefined : { id: past };
}

/** What the user reads at a pause. Of several approvals it asks for the first, and the next reply asks for the next. */
export function pauseText(config: Config, { calls, approvals: [approval], others }: Pause): string {
  if (calls.length > 0) return "";
  if (approval) return confirmation(config, approval);
  return others.length > 0 ? waitNotice(config, others) : "";
}

function confirmation(config: Config, { approvalId, summary, tool, input }: AskedApproval): string {
  const code = codeOf(approvalId);
  const call = verbatim(`${summary}\n${tool} ${JSON.stringify(input)}`);
  return [call, noticesOf(config).confirm, `\`approve ${code}\``, `\`reject ${code}\``].join("\n\n");
}

/** The model wrote the arguments, and these clients show Markdown. */
function verbatim(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}\n${fence}`;
}
