/** About one turn's work. Over a longer time, bursts would hide in the average. */
const MEMORY_MS = 10;

/** Returns a way to read how busy the event loop has just been, from 0 to 1. It costs nothing between readings. */
export function meterBusyness(): () => number {
  let before = performance.eventLoopUtilization();
  let busyness = 0;
  return () => {
    const now = performance.eventLoopUtilization();
    const { idle, active, utilization } = performance.eventLoopUtilization(now, before);
    before = now;
    if (idle + active > 0) busyness += (utilization - busyness) * (1 - Math.exp(-(idle + active) / MEMORY_MS));
    return busyness;
  };
}
