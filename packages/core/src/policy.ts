import type { Config } from "./config/config.ts";
import type { Policy, Wording } from "./config/policy.ts";
import { evaluate, type Scope } from "./expressions.ts";
import { nextOpening } from "./hours.ts";
import { wholeText } from "./json.ts";
import type { State } from "./state.ts";

export type Due = { at: number } & (
  | { type: "followUp"; followUp: Policy["followUps"][number] }
  | { type: "close"; reason: "unanswered" | "idle" }
);

/** That of the agent that has the session. A specialist with none leaves the first agent's in force. */
export function policyOf({ agents }: Config, { session }: State): Policy | undefined {
  return agents.get(session.agent ?? "")?.policy ?? agents.get(session.opened?.agent ?? "")?.policy;
}

/** What a session's policy does next if the user stays silent. Nothing, while it is the company's turn. */
export function nextDue(config: Config, state: State, now: number): Due | undefined {
  const policy = policyOf(config, state);
  const { status, saidAt, activeAt, unanswered, followUps } = state.session;
  const isUsersTurn = state.runs.every(
    (run) => run.status === "ended" || run.waitingFor?.some(({ kind }) => kind === "user"),
  );
  if (!policy || status === "closed" || !isUsersTurn) return undefined;

  const { idle, wait, unanswered: most = Number.POSITIVE_INFINITY } = policy.close;
  const due: Due[] = idle === undefined ? [] : [{ type: "close", reason: "idle", at: activeAt + idle }];
  const followUp = policy.followUps[followUps];
  if (status === "open" && unanswered >= most) {
    due.push({ type: "close", reason: "unanswered", at: saidAt + wait });
  } else if (status === "open" && followUp) {
    const hours = config.settings.hours?.[policy.hours ?? ""];
    const earliest = Math.max(now, saidAt + followUp.after);
    const at = hours ? nextOpening(hours, earliest) : earliest;
    if (at !== undefined) due.push({ type: "followUp", followUp, at });
  }
  return due.sort((a, b) => a.at - b.at)[0];
}

/** Throws if an expression has no value. */
export function worded(wording: Wording, scope: Scope): string {
  return typeof wording === "string" ? wording : wholeText(evaluate(wording.expr, scope));
}
