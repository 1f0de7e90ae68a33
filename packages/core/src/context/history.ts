import type { Member } from "../config/groups.ts";
import type { Run } from "../run.ts";
import type { Entry, Result, SessionFile } from "../words.ts";

const MAX_QUOTED_CHARS = 300;

/** What an agent's `onStart` reads gave. It stands ahead of the history, where no cut reaches it. */
export interface Briefing {
  agent: string;
  lines: readonly string[];
  /** The `onStart` of its calls, once all of them have succeeded. */
  goodFor?: string;
}

/** What the model has been shown. It only grows at its end, except when `rewrites` counts up. */
export interface History {
  /** Stands for everything before the backlog. */
  summary?: string;
  /** Entries that were dropped, which the model no longer sees and the next summary will take in. */
  backlog: readonly Entry[];
  /** Set while the backlog is being summarized, which may take several calls. */
  summarizing?: { room: number; calls: number; failures: number };
  entries: readonly Entry[];
  rewrites: number;
  /** The last reply's results, while some are pending. Nothing may come between a reply and its results. */
  open?: { runId: string; results: readonly Result[] };
  /** News for the model, which it gets before its next step. */
  late: readonly Entry[];
  /** How many runs were withdrawn for their content since the model last replied. */
  withdrawals: number;
  /** The last request's size, as we estimated it and as its provider counted it. */
  measured?: { estimated: number; counted: number };
  /** Tools that the model has searched for, the latest last. */
  loaded: readonly string[];
  /** That of the last run to start. */
  guidance?: string;
  briefings?: readonly Briefing[];
  /** What the servers of groups last listed. */
  members?: readonly Member[];
  /** The latest files that came with messages, and that no rule masked or blocked. */
  files: readonly SessionFile[];
  /** Text from outside has been in the context. It stays set, since summaries and the model's own words carry it on. */
  untrusted: boolean;
}

export const EMPTY_HISTORY: History = {
  backlog: [],
  entries: [],
  rewrites: 0,
  late: [],
  withdrawals: 0,
  loaded: [],
  files: [],
  untrusted: false,
};

/** The history as a step of `run` is shown it. */
export function beforeStep(history: History, run: Run, reminder: string | undefined): History {
  const runId = run.id;
  const othersSpoke = history.entries.findLast(({ type }) => type !== "notice")?.runId !== runId;
  const resumption = `Go on now with this earlier request, and tell the user how it went: ${quote(run.input)}`;
  return append(
    catchUp(history),
    ...(othersSpoke ? [{ type: "notice", runId, text: resumption } as const] : []),
    ...run.steered.map((text) => ({ type: "input", runId, text }) as const),
    ...(reminder ? [{ type: "notice", runId, text: reminder } as const] : []),
  );
}

/** Shows a waiting run's calls as pending, so that the conversation can go on, and then delivers the late news. */
export function catchUp(history: History): History {
  return append({ ...close(history), late: [] }, ...history.late);
}

export function close(history: History): History {
  return history.open ? append({ ...history, open: undefined }, { type: "results", ...history.open }) : history;
}

export function append(history: History, ...entries: Entry[]): History {
  return entries.length === 0 ? history : { ...history, entries: [...history.entries, ...entries] };
}

export function tellLate(history: History, runId: string, text: string): History {
  return { ...history, late: [...history.late, { type: "notice", runId, text }] };
}

export function quote(text: string): string {
  return JSON.stringify(clip(text));
}

export function clip(text: string, max = MAX_QUOTED_CHARS): string {
  return text.length > max ? `${text.slice(0, max)}…` : text;
}
