import { recordAside } from "./context/asides.ts";
import { EMPTY_HISTORY, type History } from "./context/history.ts";
import { noteOutside } from "./context/outside.ts";
import { record, recordDecision } from "./context/record.ts";
import type { Event } from "./events.ts";
import { foldRun, newRun, type Run, type RunEvent, rootIdOf } from "./run.ts";
import { foldSession, isSessionEvent, NEW_SESSION, type Session } from "./session.ts";
import { savedBy, withSaved } from "./variables.ts";

/** Stored with each snapshot. Raise it whenever the same events fold to a different state, and old ones are ignored. */
export const STATE_VERSION = 5;

export interface State {
  /** How many events have been folded. */
  seq: number;
  session: Session;
  /**
   * Open runs, in order of arrival, with each child right after its parent. An ended run stays until the next event,
   * so that its totals can be read.
   */
  runs: readonly Run[];
  /** Pending approvals. One about an outcome outlives its run. */
  approvals: readonly Event<"approval.requested">[];
  history: History;
  /** Those of sub-agents, by their runs, until they end. */
  histories: Readonly<Record<string, History>>;
}

export const EMPTY_STATE: State = {
  seq: 0,
  session: NEW_SESSION,
  runs: [],
  approvals: [],
  history: EMPTY_HISTORY,
  histories: {},
};

export function findRun(state: State, runId: string): Run | undefined {
  return state.runs.find((run) => run.id === runId);
}

/** What a run's model is shown. A sub-agent has a history of its own, and shares what came into the session. */
export function historyOf({ history, histories }: State, run: Run): History {
  if (!run.parent) return history;
  const { members, files, untrusted } = history;
  return { ...(histories[run.id] ?? EMPTY_HISTORY), members, files, untrusted };
}

export function fold(before: State, event: Event): State {
  const runs = before.runs.filter((run) => run.status !== "ended");
  const state = { ...before, seq: before.seq + 1, session: foldSession(before.session, event), runs };
  if (isSessionEvent(event)) return { ...state, history: recordAside(state.history, event) };
  if (event.type === "session.forked") {
    const { entries, summary, backlog, messages } = event;
    // A fork from before the mark existed shows it by its files.
    const untrusted = event.untrusted ?? messages.some(({ attachments }) => attachments);
    return { ...state, history: { ...EMPTY_HISTORY, entries, summary, backlog, untrusted } };
  }
  if (event.type !== "input.received") return foldIntoRun({ ...state, ...foldApprovals(state, event) }, event);

  const others = runs.map((run) => (run.id === event.movedFrom ? { ...run, steered: [] } : run));
  const place = others.findIndex(({ id }) => id === event.parent?.runId) + 1 || others.length;
  return { ...state, runs: others.toSpliced(place, 0, newRun(event)) };
}

function foldIntoRun(state: State, event: RunEvent): State {
  const before = findRun(state, event.runId);
  if (!before && event.type === "approval.decided") return state;
  if (!before) throw new Error(`Event ${event.type} names run ${event.runId}, which is not open.`);

  const history = noteOutside(state.history, event, before);
  const shown = historyOf({ ...state, history }, before);
  const after = inherit(foldRun(before, event), event, shown, state);
  const runs = state.runs.map((run) => saving(run === before ? after : run, event, before));
  const recorded = () => record(shown, event, state.seq, before, after);
  if (!before.parent) return { ...state, runs, history: recorded() };

  const { [before.id]: _, ...others } = state.histories;
  const isRead = after.kind === "agent" && after.status !== "ended";
  return { ...state, runs, history, histories: isRead ? { ...others, [before.id]: recorded() } : others };
}

/** What a run takes from its session, so that no event has to repeat it. */
function inherit(run: Run, event: Event, { guidance, members, files }: History, state: State): Run {
  if (event.type === "run.started") {
    const { vars } = event.again ? run : (findRun(state, run.parent?.runId ?? "") ?? state.session);
    return { ...run, guidance: event.guidance ?? guidance, files, vars };
  }
  if (event.type === "tools.discovered") return { ...run, members };
  return event.type === "attachment.read" ? { ...run, files } : run;
}

/** What a call of `saver` saves holds for all the runs that work on the same message. */
function saving(run: Run, event: Event, saver: Run): Run {
  const saved = savedBy(event);
  return saved && rootIdOf(run) === rootIdOf(saver) ? { ...run, vars: withSaved(run.vars, saved) } : run;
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
