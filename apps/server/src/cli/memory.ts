import { Session } from "node:inspector/promises";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";

const WATCH_MS = 5_000;
const MAX_IDLE_UTILIZATION = 0.05;

/**
 * Loading the code leaves some 30 MB in V8's young generation. A process with work to do has a use for that room. One
 * that starts idle gives it back here, in about a tenth of a second.
 */
export async function shrinkHeapIfIdle(): Promise<void> {
  const before = performance.eventLoopUtilization();
  await sleep(WATCH_MS, undefined, { ref: false });
  if (performance.eventLoopUtilization(before).utilization > MAX_IDLE_UTILIZATION) return;
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  // The inspector is still inside the call that has just answered.
  await setImmediate();
  session.disconnect();
}
