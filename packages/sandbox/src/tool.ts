import { Pool, type ToolCall, type ToolHost, type ToolOutcome, type ToolRunner, type ToolType } from "@arreio/runtime";
import { commit } from "./commit.ts";
import { execute } from "./execute.ts";
import { limitsOf, overCeilings } from "./limits.ts";
import { QuickJs, STOPPED } from "./quickjs/index.ts";
import { type CodeResult, type CodeSpec, codeTool } from "./schema.ts";
import { type CodeSettings, codeSettings } from "./settings.ts";
import { findResult } from "./tables.ts";

/** Calls that run or wait, for each worker: in all, and of one tenant. */
const QUEUE = { taken: 64, takenByTenant: 16 };

class Busy extends Error {}

export const codeType: ToolType<CodeSpec, CodeSettings> = {
  type: "code",
  schema: codeTool,
  settings: codeSettings,
  start,
};

function start(host: ToolHost<CodeSettings>): ToolRunner<CodeSpec> {
  const { settings, log } = host;
  const { workers } = settings;
  const quickjs = new QuickJs();
  const pool = new Pool(
    { running: workers, taken: workers * QUEUE.taken, takenByTenant: workers * QUEUE.takenByTenant },
    () => new Busy("The server is running too much code just now, so this was not run. Try again later."),
  );

  async function attempt(call: ToolCall<CodeSpec>): Promise<CodeResult> {
    const { spec, tenant, run, signal } = call;
    const limits = limitsOf(spec, settings);
    // Files are loaded only when a call's turn comes, so the queue holds none.
    const executed = await pool
      .run(tenant.uid, signal, () => execute(call, quickjs, limits))
      .catch((err) => {
        if (err instanceof Busy) return err.message;
        if (!signal.aborted) log.error({ runId: run.id, err }, "A sandbox failed.");
        return "The sandbox failed, and no change to any file was kept.";
      });
    // Not stored: if the run has only moved to another process, its code is run again there.
    if (signal.aborted) return { error: STOPPED };
    return typeof executed === "string" ? { error: executed } : commit(call, executed);
  }

  return {
    async run(call) {
      const stored = await call.tenant.transaction((tx) => findResult(tx, call.run.sessionId, call.id));
      return outcomeOf(stored ?? (await attempt(call)));
    },
    lacks: (spec) => overCeilings(spec, settings),
    close: () => quickjs.close(),
  };
}

/** An earlier attempt left its result or nothing at all, so no error leaves a call in doubt. */
function outcomeOf(given: CodeResult): ToolOutcome {
  const result = JSON.parse(JSON.stringify(given));
  return given.error === undefined ? { type: "ok", result } : { type: "error", result, settled: true };
}
