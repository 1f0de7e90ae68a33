/** About one turn's work. Over a longer time, bursts would hide in the average. */
const MEMORY_MS = 10;

/**
 * Returns a way to read how busy the event loop has just been, from 0 to 1. It costs nothing between readings. `totals`
 * gives the loop's time so far, in ms.
 */
export function meterBusyness(totals: () => { idle: number; active: number }): () => number {
  let before = totals();
  let busyness = 0;
  return () => {
    const now = totals();
    const active = now.active - before.active;
    const ms = active + now.idle - before.idle;
    before = now;
    if (ms > 0) busyness += (Math.min(1, active / ms) - busyness) * (1 - Math.exp(-ms / MEMORY_MS));
    return busyness;
  };
}
