import { BUILT_IN, type Config } from "../config/config.ts";
import type { Member } from "../config/groups.ts";
import type { Attachment } from "../words.ts";
import { type Context, shareOf } from "./context.ts";

/** The built-in tool that reads memory. A run that has it is also told, unasked, what bears on its input. */
export const RECALL = "recall";

/** How much of the window the files of one run may fill between them. */
const ATTACHMENTS_SHARE = 0.5;

/** Something from outside the journal that the next request needs, and how many tokens it may take. */
export type Gathering =
  /** `known`: what the session's journal has of an earlier time. */
  | { type: "discover"; groups: string[]; known: readonly Member[] }
  | { type: "readAttachment"; tokens: number; file: Attachment }
  /** `shown`: the keys of what was recalled before, and is still in sight. */
  | { type: "recall"; tokens: number; shown: string[] };

export function dueGathering(config: Config, { run, agent, history, window, shown }: Context): Gathering | undefined {
  const groups = run.start?.groups;
  if (groups && !run.discovered) return { type: "discover", groups, known: history.members ?? [] };
  const { attachmentTokens, recallTokens } = agent.context;
  const file = run.attachments[run.attachmentsRead];
  if (file) {
    const tokens = Math.min(attachmentTokens * shareOf(run), (window * ATTACHMENTS_SHARE) / run.attachments.length);
    return { type: "readAttachment", file, tokens: Math.floor(tokens) };
  }
  if (run.recalled || recallTokens === 0) return undefined;
  if (!run.start?.tools.includes(RECALL) || config.tools.get(RECALL)?.type !== BUILT_IN) return undefined;
  const keys = shown.flatMap((entry) => (entry.type === "notice" && entry.recalled) || []);
  return { type: "recall", tokens: Math.floor(recallTokens * shareOf(run)), shown: keys };
}
