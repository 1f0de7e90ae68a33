import { EMPTY_HISTORY, type History } from "./context/history.ts";
import { noteOutside } from "./context/outside.ts";
import { record, recordDecision } from "./context/record.ts";
import type { Event } from "./events.ts";
import { foldRun, newRun, type Run } from "./run.ts";

/** Stored with each snapshot. Raise it whenever the same events fold to a different state, and old ones are ignored. */
export const STATE_VERSION = 2;

export interface State {
  /** How many events have been folded. */
  seq: number;
  /** Open runs, in order of arrival. An ended run stays until the next event, so that its totals can be read. */
  runs: readonly Run[];
  /** Pending approvals. One about an outcome outlives its run. */
  approvals: readonly Event<"approval.requested">[];
  history: History;
}

export const EMPTY_STATE: State = { seq: 0, runs: [], approvals: [], history: EMPTY_HISTORY };

export function findRun(state: State, runId: string): Run | undefined {
  return state.runs.find((run) => run.id === runId);
}

export function fold(state: State, event: Event): State {
  const seq = state.seq + 1;
  const runs = state.runs.filter((run) => run.status !== "ended");
  if (event.type === "session.forked") {
    const { entries, summary, backlog, messages } = event;
    // A fork from before the mark existed shows it by its files.
    const untrusted = event.untrusted ?? messages.some(({ attachments }) => attachments);
    return { ...state, seq, history: { ...EMPTY_HISTORY, entries, summary, backlog, untrusted } };
  }
  if (event.type === "input.received") {
    const others = runs.map((run) => (run.id === event.movedFrom ? { ...run, steered: [] } : run));
    return { ...state, seq, runs: [...others, newRun(event)] };
  }

  const { approvals, history } = foldApprovals(state, event);
  const before = runs.find((run) => run.id === event.runId);
  if (!before && event.type === "approval.decided") return { seq, runs, approvals, history };
  if (!before) throw new Error(`Event ${event.type} names run ${event.runId}, which is not open.`);

  const noted = noteOutside(history, event, before);
  const after = inherit(foldRun(before, event), event, noted);
  return {
    seq,
    runs: runs.map((run) => (run === before ? after : run)),
    approvals,
    history: record(noted, event, seq, before, after),
  };
}

/** What a run takes from its session, so that no event has to repeat it. */
function inherit(run: Run, event: Event, { guidance, members, files }: History): Run {
  if (event.type === "run.started") return { ...run, guidance: event.guidance ?? guidance, files };
  if (event.type === "tools.discovered") return { ...run, members };
  return event.type === "attachment.read" ? { ...run, files } : run;
}

function foldApprovals({ approvals, history }: State, event: Event): Pick<State, "approvals" | "history"> {
  if (event.type === "approval.requested") return { approvals: [...approvals, event], history };
  if (event.type !== "approval.decided") return { approvals, history };
  const request = approvals.find(({ approvalId }) => approvalId === event.approvalId);
  return {
    approvals: approvals.filter((other) => other !== request),
    history: request?.kind === "outcome" ? recordDecision(history, request, event) : history,
  };
}
