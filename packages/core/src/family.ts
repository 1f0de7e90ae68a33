import type { Limits, Parent } from "./events.ts";
import { type Run, rootIdOf } from "./run.ts";
import { findRun, type State } from "./state.ts";

// A child run lives in its parent's journal. So starting, ending and cancelling one are each a single commit.

/** Runs that may stand above another. */
export const MAX_DEPTH = 3;

/** A run has at most one open child, since its calls with an effect are made one at a time. */
export function childOf({ runs }: State, { id }: Run): Run | undefined {
  return runs.find((run) => run.parent?.runId === id && run.status !== "ended");
}

/** Nearest first. An undo can outlast the runs above it. */
export function ancestorsOf(state: State, run: Run): Run[] {
  const parent = run.parent && findRun(state, run.parent.runId);
  return parent && parent.status !== "ended" ? [parent, ...ancestorsOf(state, parent)] : [];
}

export function rootOf(state: State, run: Run): Run {
  return ancestorsOf(state, run).at(-1) ?? run;
}

/** What a child of `run` takes over. Nothing, if it would be too deep. */
export function asParent(run: Run, callId: string): Parent | undefined {
  const { start, parent, spentMs, costUsd } = run;
  const agents = [...(parent?.agents ?? []), run.agent];
  if (!start || agents.length > MAX_DEPTH) return undefined;
  const { limits, configVersion } = start;
  const left = {
    timeMs: limits.timeMs - spentMs,
    costUsd: limits.costUsd === undefined ? undefined : limits.costUsd - (costUsd ?? 0),
  };
  return { runId: run.id, callId, root: rootIdOf(run), agents, configVersion, left };
}

/** A run's own limits, within what its parent has left. */
export function withinParent(own: Limits, { parent }: Run): Limits {
  if (!parent) return own;
  const costs = [own.costUsd, parent.left.costUsd].filter((cost) => cost !== undefined);
  const costUsd = costs.length > 0 ? Math.min(...costs) : undefined;
  return { ...own, timeMs: Math.min(own.timeMs, parent.left.timeMs), costUsd };
}

/** The run under which this one's credentials are kept. */
export function holderOf(run: Pick<Run, "id" | "parent" | "credentialsOf">): string {
  return run.credentialsOf ?? rootIdOf(run);
}

/** What a run passes to one that goes on with its work: a child, an undo, or one for the messages that it left. */
export function bequest(run: Run): Pick<Run, "context" | "clientContext" | "credentialsOf"> {
  return { context: run.context, clientContext: run.clientContext, credentialsOf: holderOf(run) };
}
