import type { Run } from "./run.ts";

/** That of the caller's own trace, or else the root run's id, so that it needs no storing and leads back to the run. */
export function traceIdOf({ id, parent, traceparent }: Pick<Run, "id" | "parent" | "traceparent">): string {
  return traceparent?.split("-")[1] ?? (parent?.root ?? id).replaceAll("-", "");
}
