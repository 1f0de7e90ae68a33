import type { StopReason } from "./words.ts";

/** Why a run gave no whole answer, and what its caller can do about it. Users read these, so they name no internals. */
const SUGGESTIONS = {
  max_steps: "Send another message to have the agent go on.",
  timeout: "Try again, or ask for less at a time.",
  no_progress: "Put the request another way, or give the detail that is missing.",
  prompt_too_long: "Send a shorter message, ask for less data at a time, or use a model with a larger window.",
  blocked: "Ask for something else.",
  failed: "Try again. If it keeps failing, an admin can see the cause on the run.",
  budget_exceeded: "Ask for less at a time, or have an admin raise the agent's cost limit.",
  user_daily_budget: "This user's budget for today is spent. Try again tomorrow, or have an admin raise it.",
  user_monthly_budget: "This user's budget for the month is spent. Wait for the next, or have an admin raise it.",
  tenant_daily_budget: "The company's budget for today is spent. Try again tomorrow, or have an admin raise it.",
  tenant_monthly_budget: "The company's budget for the month is spent. Wait for the next, or have an admin raise it.",
  daily_cap: "The company has reached its spending cap for today. Try again tomorrow, or ask its provider for more.",
  monthly_cap:
    "The company has reached its spending cap for the month. Wait for the next, or ask its provider for more.",
  model_unavailable: "The model's provider is not answering. Try again in a minute.",
  model_rejected: "The provider refused the request. An admin should check the model's name, key and credit.",
  content_rejected: "The model would not take this content. Put the request another way.",
  answer_rejected: "No answer passed the agent's checks. Try again, with more detail.",
  input_blocked: "The message matched a rule of this agent. Send it again without that part.",
  output_blocked: "The answer matched a rule of this agent. Ask for something else.",
} as const;

const HANDED_OVER = "Have a person take over this conversation.";

export type ProblemCode = keyof typeof SUGGESTIONS;
export const PROBLEM_CODES = Object.keys(SUGGESTIONS) as [ProblemCode, ...ProblemCode[]];

/** Nothing for a run that ended as somebody wanted it to. */
export function problemOf(end: { stopReason: StopReason; code?: ProblemCode }) {
  const code = end.code ?? PROBLEM_CODES.find((known) => known === end.stopReason);
  return code && { code, suggestion: end.stopReason === "escalated" ? HANDED_OVER : SUGGESTIONS[code] };
}
