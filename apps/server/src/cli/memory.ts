import { Session } from "node:inspector/promises";
import { setImmediate } from "node:timers/promises";

/**
 * Gives back the 30 MB or so that loading the code leaves in V8's young generation, in about a tenth of a second. V8
 * would keep them until the process has had work to do.
 */
export async function shrinkHeap(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  // The inspector is still inside the call that has just answered.
  await setImmediate();
  session.disconnect();
}
