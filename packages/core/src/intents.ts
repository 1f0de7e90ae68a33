import type { Run } from "./run.ts";

// An agent that works by intents is offered them as tools, with their slots as arguments. It may pick one. From then
// on its tools are off, and it only words the reply.

export const SEVERAL_INTENTS = "You picked several intents, so nothing was done. Ask the user which to do first.";

export function intentsNote({ start }: Run): string | undefined {
  if (!start?.intents) return undefined;
  return (
    "Each of your tools is an intent that the user may have. Call the one that fits their message, with only values " +
    "that they gave, and then reply from its result. If none clearly fits, or a required value is missing, call " +
    "none, and ask them what they mean. Never say that something was done unless a result says so."
  );
}

export function hasPicked({ start, calledAt }: Run): boolean {
  return start?.intents === true && calledAt !== undefined;
}

export function pickedSeveral({ start, calls }: Run): boolean {
  return start?.intents === true && calls.length > 1;
}
