import type { ToolCall, ToolHost, ToolOutcome, ToolRunner, ToolType } from "@arreio/runtime";
import { type Backend, NotRun } from "./backend.ts";
import { commit } from "./commit.ts";
import { STOPPED } from "./endings.ts";
import { execute } from "./execute.ts";
import { limitsOf, overCeilings } from "./limits.ts";
import { startQuickJs } from "./quickjs/index.ts";
import { type CodeResult, type CodeSpec, codeTool } from "./schema.ts";
import { type CodeSettings, codeSettings } from "./settings.ts";
import { findResult } from "./tables.ts";
import { startVm } from "./vm/index.ts";

/** Nothing was kept. If the run has only moved to another process, as in a deploy, its code is run again there. */
const INTERRUPTED: ToolOutcome = { type: "error", result: { error: STOPPED }, retry: { afterMs: 0 }, settled: true };

export const codeType: ToolType<CodeSpec, CodeSettings> = {
  type: "code",
  schema: codeTool,
  settings: codeSettings,
  start,
};

function start(host: ToolHost<CodeSettings>): ToolRunner<CodeSpec> {
  const { settings, log } = host;
  const backends: Record<CodeSpec["sandbox"], Backend> = {
    quickjs: startQuickJs(settings.workers),
    vm: startVm({ ...host, settings: settings.vm }),
  };
  let isClosed = false;

  async function attempt(call: ToolCall<CodeSpec>): Promise<CodeResult | undefined> {
    const { spec, tenant, run, signal } = call;
    const owner = { tenant: tenant.uid, session: run.sessionId };
    const executed = await backends[spec.sandbox]
      .inTurn(owner, signal, (runJob) => execute(call, runJob, limitsOf(spec, settings)))
      .catch((err) => {
        if (err instanceof NotRun) return err.message;
        const about = { tenant: tenant.id, sessionId: run.sessionId, runId: run.id, traceId: run.traceId };
        if (!signal.aborted && !isClosed) log.error({ ...about, err }, "A sandbox failed.");
        return "The sandbox failed, and no change to any file was kept.";
      });
    // A server that shuts down ends the code without firing the signal.
    if (signal.aborted || isClosed) return undefined;
    return typeof executed === "string" ? { error: executed } : commit(call, executed);
  }

  return {
    async run(call) {
      const stored = await call.tenant.transaction((tx) => findResult(tx, call.run.sessionId, call.id));
      const result = stored ?? (await attempt(call));
      return result ? outcomeOf(result) : INTERRUPTED;
    },
    *lacks(spec) {
      const lack = backends[spec.sandbox].lacks?.();
      if (lack) yield { path: ["sandbox"], message: `cannot be used on this server. ${lack}` };
      yield* overCeilings(spec, settings);
    },
    async close() {
      isClosed = true;
      await Promise.all(Object.values(backends).map((backend) => backend.close()));
    },
  };
}

/** An earlier attempt left its result or nothing at all, so no error leaves a call in doubt. */
function outcomeOf(given: CodeResult): ToolOutcome {
  const result = JSON.parse(JSON.stringify(given));
  return given.error === undefined ? { type: "ok", result } : { type: "error", result, settled: true };
}
