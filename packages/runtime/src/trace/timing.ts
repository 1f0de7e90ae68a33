export function begun(at: number): { at: string; ms: null } {
  return { at: new Date(at).toISOString(), ms: null };
}

/** Two processes' clocks may differ. */
export function lasted({ at }: { at: string }, end: number): number {
  return Math.max(0, end - Date.parse(at));
}
