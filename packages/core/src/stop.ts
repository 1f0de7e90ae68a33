import type { Call } from "./calls.ts";
import type { Draft } from "./events.ts";
import { hasPicked } from "./intents.ts";
import type { Json } from "./json.ts";
import type { ProblemCode } from "./problems.ts";
import type { Run } from "./run.ts";
import { undoReport } from "./undo.ts";
import type { StopReason } from "./words.ts";

/** Steps in a row that only repeat earlier calls. The third identical call ends the run. */
const MAX_STALE_STEPS = 2;
/** Crashes in a row with no step or call finished between them: past this, the run itself is the likely cause. */
export const MAX_CRASHES = 5;

export interface Stop {
  reason: StopReason;
  /** Where the reason alone does not say what the caller can do. */
  code?: ProblemCode;
  /** For admins. */
  error?: string;
  withdrawn?: true;
  /** In place of what the model said. */
  output?: string;
  data?: Json;
  /** What it did stays, even if it would undo itself. */
  stands?: true;
}

export type Notices = Partial<Record<Exclude<StopReason, "completed">, string>>;

/** What the user reads when the model left no answer. An agent's `notices` replace them. */
const DEFAULT_NOTICES: Required<Notices> = {
  max_steps: "I could not finish this within my step limit. Ask me to continue, and I will pick it up from here.",
  budget_exceeded: "I had to stop because a cost limit was reached.",
  timeout: "I had to stop because this request took too long. Please try again.",
  no_progress: "I stopped because I was repeating myself without getting further. Could you put it another way?",
  prompt_too_long: "That is more than I can read at once. Please send a shorter message, or ask for less at a time.",
  blocked: "I cannot help with that request.",
  escalated: "I am handing this conversation to a person.",
  cancelled: "This request was cancelled.",
  failed: "Something went wrong on my side, and I could not finish. Please try again.",
};

/** Whether the last reply is an answer that the agent's checks have yet to see. */
export function awaitsCheck({ reply, verdict, calls, steered, start }: Run): boolean {
  const isAnswer = (reply?.finish === "stop" || reply?.finish === "length") && calls.length + steered.length === 0;
  return isAnswer && !verdict && start?.limits.answerRetries !== undefined;
}

/** Whether the model has had its last word. */
export function answered(run: Run): Stop | undefined {
  const { reply, calls, start, steered, verdict, rejections } = run;
  if (!reply || reply.finish === "stopped" || awaitsCheck(run)) return undefined;
  if (reply.finish === "refusal") {
    return { reason: "blocked", code: "content_rejected", error: "The model refused.", withdrawn: true };
  }
  if (calls.length === 0 && steered.length > 0) return undefined;
  if (verdict?.problem) {
    const hasStepLeft = hasPicked(run) ? run.steps < (start?.limits.steps ?? 0) : !reply.toolsOff;
    const mayRetry = hasStepLeft && rejections <= (start?.limits.answerRetries ?? 0);
    return mayRetry ? undefined : { reason: "failed", code: "answer_rejected", error: verdict.problem };
  }
  // An answer that passed the agent's own checks is whole, even on the last step.
  if (reply.toolsOff && !verdict && (calls.length > 0 || (run.tools.length > 0 && !hasPicked(run))))
    return { reason: "max_steps" };
  return calls.length === 0 ? { reason: "completed" } : undefined;
}

/** Whether the run may do no more, though the model would go on. */
export function exhausted(run: Run): Stop | undefined {
  const limits = run.start?.limits;
  if (run.crashes >= MAX_CRASHES) return { reason: "failed", error: `The run lost its driver ${run.crashes} times.` };
  if (!limits) return undefined;
  if (limits.costUsd !== undefined) {
    if (run.costUsd === null)
      return { reason: "failed", error: "The agent has a cost limit, and its model has no price." };
    if (run.costUsd >= limits.costUsd) return { reason: "budget_exceeded" };
  }
  if (run.spentMs >= limits.timeMs) return { reason: "timeout" };
  if (run.staleSteps >= MAX_STALE_STEPS) return { reason: "no_progress" };
  return undefined;
}

/** What the model is told before the run's next step, more firmly as the steps run out. */
export function stepGuidance(run: Run): { reminder?: string; toolsOff?: true } {
  if (hasPicked(run)) return { toolsOff: true };
  const stepsLeft = (run.start?.limits.steps ?? 0) - run.steps;
  const toolsOff = stepsLeft <= 1 ? true : undefined;
  // A step that is being tried again was already reminded.
  if (run.steps === 0 || run.remindedAt === run.steps) return { toolsOff };
  return { toolsOff, reminder: reminderFor(stepsLeft, run.staleSteps) };
}

function reminderFor(stepsLeft: number, staleSteps: number): string | undefined {
  if (stepsLeft <= 1) return "This is your last step, and tools are off. Answer now, and say what is left undone.";
  if (stepsLeft === 2) return "This is your last chance to use tools. Your next reply must be the answer.";
  if (stepsLeft === 3) return "You have 3 steps left for this request, counting this one. Start to wrap up.";
  if (staleSteps > 0) return "You repeated a call and learned nothing new. Do something else, or answer.";
  return undefined;
}

/**
 * The events that end a run. Every call gets its result first, so that the history stays valid. With `silenced`, the
 * agent may not speak.
 */
export function endRun(
  run: Run,
  stop: Stop,
  notices: Notices = {},
  silenced = false,
): [...Draft[], Draft<"run.ended">] {
  const { reason, code, error, withdrawn } = stop;
  const closed = run.calls.filter((call) => !call.outcome).map((call) => closeCall(run.id, call, reason));
  const output =
    run.kind === "undo" ? undoReport(run) : silenced ? "" : (stop.output ?? outputOf(run, reason, notices));
  const data = stop.data ?? (reason === "completed" ? run.verdict?.data : undefined);
  const quiet = silenced || run.parent ? true : undefined;
  return [
    ...closed,
    { type: "run.ended", runId: run.id, stopReason: reason, output, data, code, error, withdrawn, quiet },
  ];
}

function outputOf({ reply, calls, verdict }: Run, reason: StopReason, notices: Notices): string {
  const text = reply && !verdict?.problem ? reply.text : "";
  if (reason === "completed") return text;
  const notice = notices[reason] ?? DEFAULT_NOTICES[reason];
  // Text beside a call ("let me check") is no answer, unless the call was the hand-over itself.
  const isAnswer = calls.length === 0 ? reason === "cancelled" : reason === "escalated";
  if (text.trim() === "") return notice;
  if (isAnswer) return text;
  const isPartial = reply?.finish === "stopped" || (reason === "max_steps" && calls.length === 0);
  return isPartial ? `${text}\n\n${notice}` : notice;
}

function closeCall(runId: string, { id: callId, tool, input, started, inDoubt }: Call, reason: StopReason): Draft {
  if (started) {
    const result = `The run stopped (${reason}) before this call was known to have succeeded.`;
    return {
      type: "call.finished",
      runId,
      callId,
      tool,
      show: started.show,
      status: inDoubt ? "unknown" : "cancelled",
      result,
    };
  }
  return {
    type: "call.refused",
    runId,
    callId,
    tool,
    input,
    status: reason === "budget_exceeded" || reason === "max_steps" ? "denied" : "cancelled",
    result: `The run stopped (${reason}) before this call was made.`,
    rule: `stop:${reason}`,
  };
}
