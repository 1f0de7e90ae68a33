import { type Event, type JournalEvent, REQUESTER, toldBy } from "@arreio/core";
import type { Sessions } from "@arreio/runtime";
import type { Outgoing } from "../vendor.ts";

/** A wait that ends sooner than this passes for thinking. */
const BRIEF_WAIT_MS = 15_000;

/** What an event has the channel show. `owed`: the user has been told nothing since they last acted. */
export async function outgoingOf(
  sessions: Sessions,
  sessionId: string,
  event: JournalEvent,
  owed: boolean,
): Promise<Outgoing | undefined> {
  const told = toldBy(event);
  if (told) return { type: "said", ...told };
  const { type, runId, seq } = event;
  if (type === "run.started") return event.parentId ? undefined : { type: "working", sessionId, runId, seq };
  // Whoever opens a consent link connects their own account to the run's user.
  if (type === "call.waiting" && event.for.kind === "consent")
    return { type: "said", text: `<${event.for.url}>`, confidential: true };
  if (type === "run.waiting") return { type: owed && (await waitsForOthers(sessions, event)) ? "waiting" : "resting" };
  if (type === "run.ended") return { type: "resting" };
  if (type !== "approval.requested" && type !== "approval.decided") return undefined;

  const approval = await ownApproval(sessions, event.approvalId);
  if (!approval) return undefined;
  // What a lookup found is not for the run's own user.
  return { type: type === "approval.requested" ? "asked" : "settled", approval: { ...approval, lookup: undefined } };
}

/** Whether the user is owed a word after this event. Not by the agent, once a person has the session or it is closed. */
export function owedAfter(owed: boolean, { type }: JournalEvent, outgoing: Outgoing | undefined): boolean {
  if (type === "session.escalated" || type === "session.takenOver" || type === "session.closed") return false;
  if (type === "input.added" || outgoing?.type === "working") return true;
  if (outgoing?.type === "settled") return outgoing.approval.status === "approved" || owed;
  return owed && (!outgoing || outgoing.type === "resting");
}

/** The approval, if the run's own user may decide it. */
async function ownApproval(sessions: Sessions, id: string) {
  const approval = await sessions.approval(id);
  return approval?.kind === "tool" && approval.by.includes(REQUESTER) ? approval : undefined;
}

/** Whether a wait may be long, and none of it is up to the user. */
async function waitsForOthers(sessions: Sessions, { for: waits, until, at }: Event<"run.waiting">): Promise<boolean> {
  if (until !== undefined && until - at <= BRIEF_WAIT_MS) return false;
  for (const { kind, id } of waits) {
    // A parent repeats its child's waits, but not their deadlines, so the child's event is the one to go by.
    if (kind === "run" || kind === "user" || kind === "consent") return false;
    if (kind === "approval" && (await ownApproval(sessions, id))) return false;
  }
  return true;
}
