import { type Run, traceIdOf } from "@arreio/core";
import type { SessionRef } from "./journal.ts";

export interface Logger {
  warn(details: object, message: string): void;
  error(details: object, message: string): void;
}

/** What every line about a session says, and about its run if one is known. None of it names a person. */
export function logIds({ tenant, id }: SessionRef, run: Run | undefined) {
  return { tenant: tenant.id, sessionId: id, runId: run?.id, traceId: run && traceIdOf(run) };
}
