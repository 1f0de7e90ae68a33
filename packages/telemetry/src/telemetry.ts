import type { Event, Run } from "@arreio/core";
import { type Logger, logIds, type Observer, type SessionRef } from "@arreio/runtime";
import { type Load, Metrics } from "./metrics.ts";
import type { OtlpSettings } from "./settings.ts";

type Log = Logger & Record<"debug" | "info", Logger["warn"]>;

interface Parts extends Load {
  otlp: OtlpSettings | undefined;
  version: string;
  /** The type of the operator's own provider, if there is one. */
  operatorProvider: string | undefined;
  log: Log;
}

/** Turns commits into metrics, log lines and, if there is a collector, spans. */
export async function startTelemetry({ otlp: settings, driven, held, ...parts }: Parts) {
  const metrics = new Metrics({ driven, held });
  const otlp = settings && (await import("./otlp/otlp.ts")).startOtlp(settings, parts);
  const observer: Observer = {
    committed(session, moments) {
      for (const { event, run } of moments) {
        if (!run) continue;
        metrics.note(event, run);
        if (event.type === "run.ended") logEnd(parts.log, session, event, run);
      }
      otlp?.committed(session, moments);
    },
    traceparentOf: (run, callId) => otlp?.traceparentOf(run, callId),
  };
  return { observer, metrics, close: async () => otlp?.close() };
}

/** A run that went well is no news. */
function logEnd(log: Log, session: SessionRef, { stopReason, code, at }: Event<"run.ended">, run: Run): void {
  const { kind, agent, steps, costUsd, receivedAt } = run;
  const details = { ...logIds(session, run), kind, agent, stopReason, code, steps, costUsd, ms: at - receivedAt };
  log[stopReason === "completed" ? "debug" : "info"](details, "A run ended.");
}
