import type { Event, JournalEvent } from "../events.ts";
import { wholeText } from "../json.ts";
import type { Run } from "../run.ts";
import type { Outcome, Result } from "../words.ts";

/** The built-in tool that pages through a stored result. */
export const READ_RESULT = "read_result";

const HANDLE = /^(\d{1,9})-/;
/** Clearing a result that is shorter than this would save next to nothing. */
const MIN_CLEARED_CHARS = 200;

const PREFACE = {
  ok: "",
  error: "Error: ",
  denied: "Denied: ",
  cancelled: "Cancelled: ",
  unknown: "Outcome unknown: ",
};

/** A call's outcome, as the model reads it. */
export function outcomeText({ status, result, excerpt, problem }: Outcome): string {
  if (problem)
    return `${status === "ok" ? "The call went through, but its" : "Error: the"} result failed a check: ${problem.toWellFormed()}`;
  const text = excerpt ?? wholeText(result);
  return PREFACE[status] + (text.trim() === "" ? "(empty)" : text.toWellFormed());
}

export function pendingResult(callId: string): Result {
  return {
    callId,
    text: "Pending: this call is waiting, and has not ended. Do not repeat it. Its result will follow.",
  };
}

export function resultOf(event: Event<"call.finished" | "call.refused">, seq: number, { start }: Run): Result {
  const isStored = event.type === "call.finished" && !event.problem && start?.tools.includes(READ_RESULT);
  const handle = isStored ? handleOf(seq, event.callId) : undefined;
  const more = handle ? `${READ_RESULT} has the whole, as "${handle}".` : "A narrower call may give more.";
  return {
    callId: event.callId,
    text: outcomeText(event) + (event.excerpt === undefined ? "" : `\n[Only part of a long result. ${more}]`),
    isError: event.status !== "ok" || undefined,
    handle,
  };
}

export function clear(result: Result): Result {
  return result.text.length < MIN_CLEARED_CHARS ? result : { ...result, cleared: true };
}

export function resultText({ text, cleared, handle }: Result): string {
  if (!cleared) return text;
  return `[This result was cleared to make room.${handle ? ` ${READ_RESULT} has it as "${handle}".` : ""}]`;
}

/** Says where in the journal a result is, and enough of its call or file to tell it from what a fork has in that place. */
export function handleOf(seq: number, id: string): string {
  return `${seq}-${id.slice(-4)}`;
}

/** The whole result behind a handle, if `eventAt` finds it in the session. */
export async function storedResult(handle: string, eventAt: (seq: number) => Promise<JournalEvent | undefined>) {
  const seq = Number(HANDLE.exec(handle)?.[1]);
  const event = seq > 0 ? await eventAt(seq) : undefined;
  if (event?.type === "attachment.read")
    return "text" in event && handleOf(seq, event.file.id) === handle ? event.text : undefined;
  const found = event?.type === "call.finished" && !event.problem && handleOf(seq, event.callId) === handle;
  return found ? event.result : undefined;
}
