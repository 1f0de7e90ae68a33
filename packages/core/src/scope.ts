import type { Scope } from "./expressions.ts";
import type { Run } from "./run.ts";
import type { Present } from "./tool-set.ts";

/** What every expression may read of who is asking, and of the run or the session that it is in. */
export function scopeOf({ user, session, vars, config }: Present, within: Pick<Run, "context" | "vars">): Scope {
  const { context = {}, vars: saved = {} } = within;
  return { user, session: { ...session, vars: saved }, vars, settings: config.settings, context };
}

/** For what is no part of the gate. Only that may read what a client has claimed. */
export function scopeWithClaims(present: Present, run: Run): Scope {
  return { ...scopeOf(present, run), clientContext: run.clientContext ?? {} };
}

/** Only conditions read the clock. In an argument or a summary it would never be the same twice. */
export function withNow(scope: Scope, { now }: Present): Scope {
  return now === undefined ? scope : { ...scope, now: new Date(now).toISOString() };
}
