import type { Run } from "@arreio/core";
import type { Moment, SessionRef } from "./journal.ts";

/** Watches runs from outside. Nothing waits for it, and no decision depends on it. */
export interface Observer {
  /** Told once of each commit, by the process that made it, unless that dies first. */
  committed(session: SessionRef, moments: Moment[]): void;
  /** The trace context that makes a target's work a child of this call, if calls are being traced. */
  traceparentOf(run: Run, callId: string): string | undefined;
}
