import { MAX_NOTE_CHARS } from "@arreio/contract";
import { type Json, jsonOrText } from "@arreio/core";
import { notFound, type Placed, type Thread } from "@arreio/runtime";

/** What a client says of a wait, by its id. With neither a decision nor an outcome, it only asks how the run went on. */
export interface Answer {
  id: string;
  decision?: { approved: boolean; reason?: string };
  /** The user has walked away. That rejects an approval of their own, and leaves any other wait as it is. */
  isAbandoned?: boolean;
  outcome?: { result?: Json; error?: string };
}

/** Takes a client's answers, and says where the reply goes on. An answer to what no run ever waited for is refused. */
export async function goOn(thread: Thread | undefined, answers: Answer[]): Promise<{ thread: Thread; from: Placed }> {
  const from = await thread?.after(answers.map(({ id }) => id));
  if (!thread || !from) throw notFound("approval or call in this conversation");
  await settle(thread, answers, true);
  return { thread, from };
}

/**
 * Only what the journal has open can be answered, and the arguments are the journal's. A decision that is not the user's
 * to make is refused if `isStrict`. Beside a new message it is passed over, since the client will send it forever.
 */
export async function settle(thread: Thread, answers: Answer[], isStrict = false): Promise<void> {
  if (answers.length === 0) return;
  const byId = new Map(answers.map((answer) => [answer.id, answer]));
  for (const { runId, for: waits } of await thread.waiting()) {
    for (const { kind, id, isOwn } of waits) {
      const { decision, isAbandoned, outcome } = byId.get(id) ?? {};
      if (kind === "client" && outcome) await thread.report(runId, { callId: id, ...outcome });
      else if (kind === "approval" && decision && (isOwn || isStrict)) await thread.decide(id, decision);
      else if (isOwn && isAbandoned) await thread.decide(id, { approved: false });
    }
  }
}

export function failure(text: string | undefined): { error: string } {
  return { error: text?.trim().slice(0, MAX_NOTE_CHARS) || "The call failed." };
}

/** For protocols that carry a result as text. JSON is read as such, so that a tool's `check` can look into it. */
export function resultIn(text: string): { result: Json } {
  return { result: jsonOrText(text) };
}
