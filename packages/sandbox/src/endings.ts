// What the model is told of code that was cut off, in the same words by both back ends.
import type { Limits } from "./backend.ts";
import { MB } from "./workspace.ts";

export const STOPPED = "The code was stopped.";

export function outOfTime({ timeMs }: Limits): string {
  return `The code ran out of time, at the limit of ${timeMs / 1000} s.`;
}

export function outOfMemory({ memoryBytes }: Limits): string {
  return `The code ran out of memory, at the limit of ${memoryBytes / MB} MB.`;
}
