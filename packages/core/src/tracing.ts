import { type Run, rootIdOf } from "./run.ts";

/** That of the caller's own trace, or else the root run's id, so that it needs no storing and leads back to the run. */
export function traceIdOf(run: Pick<Run, "id" | "parent" | "traceparent">): string {
  return run.traceparent?.split("-")[1] ?? rootIdOf(run).replaceAll("-", "");
}

/** W3C Trace Context: a version, a trace, a span and flags, of which no id is all zeros. A later version may add more. */
const TRACEPARENT = /^(?!ff|00.{53}.)[\da-f]{2}-((?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2})(?:-|$)/;

/** In the one version that is stored and sent on. Nothing, if it is malformed: tracing never fails a request. */
export function parseTraceparent(given: unknown): string | undefined {
  const fields = typeof given === "string" ? TRACEPARENT.exec(given)?.[1] : undefined;
  return fields && `00-${fields}`;
}
