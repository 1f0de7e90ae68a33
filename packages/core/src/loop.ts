import type { Call } from "./calls.ts";
import type { Run } from "./run.ts";
import type { State } from "./state.ts";
import { answered, awaitsCheck, exhausted, type Stop } from "./stop.ts";
import { failedUndo } from "./undo.ts";
import type { RunKind } from "./words.ts";

export type Command = { run: Run } & (
  | { type: "start" }
  | { type: "resume" }
  /** `approach` says what must come before the model is called. */
  | { type: "step" }
  | { type: "checkAnswer" }
  | { type: "stepFlow" }
  | { type: "runCalls"; calls: readonly [Call, ...Call[]] }
  | { type: "stop"; stop: Stop }
);

const NEXT_BY_KIND: Record<RunKind, (run: Run) => Command> = {
  agent: nextForAgent,
  undo: nextForUndo,
  flow: nextForFlow,
};

/** What the session's driver must do now, if anything. A waiting run asks for nothing, and holds nothing up. */
export function next(state: State): Command | undefined {
  const run =
    state.runs.find(({ status }) => status === "running") ?? state.runs.find(({ status }) => status === "queued");
  if (!run) return undefined;
  if (run.status === "queued") {
    const stop = exhausted(run);
    return stop ? { type: "stop", run, stop } : { type: run.start ? "resume" : "start", run };
  }
  if (run.stopRequested)
    return {
      type: "stop",
      run,
      stop: answered(run) ?? { reason: run.stopRequested, code: run.stopCode, output: run.stopOutput },
    };
  return NEXT_BY_KIND[run.kind](run);
}

function nextForAgent(run: Run): Command {
  if (run.unpinned) return { type: "start", run };
  if (awaitsCheck(run)) return { type: "checkAnswer", run };
  const stop = answered(run) ?? failedCritically(run) ?? exhausted(run);
  if (stop) return { type: "stop", run, stop };
  return runCalls(run) ?? { type: "step", run };
}

function nextForFlow(run: Run): Command {
  const stop = exhausted(run);
  return stop ? { type: "stop", run, stop } : (runCalls(run) ?? { type: "stepFlow", run });
}

/** An undo stops at its first failure, since an earlier effect may depend on the later one that still stands. */
function nextForUndo(run: Run): Command {
  const failed = failedUndo(run);
  const stop: Stop | undefined = failed
    ? { reason: "failed", error: `${failed.tool} did not succeed.` }
    : exhausted(run);
  return (stop ? undefined : runCalls(run)) ?? { type: "stop", run, stop: stop ?? { reason: "completed" } };
}

function runCalls(run: Run): Command | undefined {
  const [first, ...rest] = run.calls.filter((call) => !call.outcome);
  return first && { type: "runCalls", run, calls: [first, ...rest] };
}

function failedCritically({ calls, start }: Run): Stop | undefined {
  const failed = calls.find(
    ({ tool, started, outcome }) =>
      (started || outcome?.rule === "lookup") && outcome?.status === "error" && start?.critical?.includes(tool),
  );
  return failed && { reason: "failed", error: `The critical tool ${failed.tool} failed.` };
}
