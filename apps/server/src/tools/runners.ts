import { BUILT_IN, type ConfigDocument, type Tool } from "@arreio/core";
import type { Http, Logger, Ports, SessionRef } from "@arreio/runtime";
import { parseSettings, type Settings } from "../settings.ts";
import { problemsOfEach, type Toolbox } from "./toolbox.ts";

const NOT_HERE = "This server does not have this tool.";

interface Parts {
  settings: Settings;
  guarded: Http;
  direct: Http;
  log: Logger;
  callbackUrlOf(session: SessionRef, callId: string): string | undefined;
}

/** Puts a toolbox to work. Throws `StartupError` if a type of tool cannot read its settings. */
export function startRunners({ types, builtIns }: Toolbox, { settings, guarded, direct, log, callbackUrlOf }: Parts) {
  const runners = new Map(
    [...types].map(([name, type]) => {
      const own = type.settings && parseSettings(type.settings, settings.environment);
      return [name, type.start?.({ settings: own, dataDir: settings.dataDir, log, operatorHttp: direct })];
    }),
  );

  const runnerOf = ({ type, name }: Pick<Tool, "type" | "name">) =>
    type === BUILT_IN ? builtIns.get(name) : runners.get(type);
  const ports: Pick<Ports, "runTool" | "listTools"> = {
    async runTool(session, call) {
      const callbackUrl = call.spec.callback && callbackUrlOf(session, call.id);
      if (call.spec.callback && !callbackUrl) {
        return { type: "error", result: "This tool needs a callback, and the server's ARREIO_PUBLIC_URL is not set." };
      }
      return runnerOf(call.spec)?.run({ ...call, http: guarded, callbackUrl }) ?? { type: "error", result: NOT_HERE };
    },
    listTools: async (inquiry) =>
      runners.get(inquiry.spec.type)?.list?.({ ...inquiry, http: guarded }) ?? { type: "failed", cause: NOT_HERE },
  };
  return {
    ports,
    /** Nothing, unless the tool is marked as one that an eval may run. */
    contained: (spec: Pick<Tool, "type" | "name">) =>
      (spec.type === BUILT_IN ? builtIns.get(spec.name) : types.get(spec.type))?.contained && runnerOf(spec),
    lacks: (document: ConfigDocument) => problemsOfEach(document, (spec) => runners.get(spec.type)?.lacks?.(spec)),
    close: () => Promise.all([...runners.values()].map((runner) => runner?.close?.())),
  };
}
