import { LRUCache } from "lru-cache";
import type { Clock } from "./ports/clock.ts";
import type { TenantRef } from "./ports/journal.ts";

/** Failures in a row that open a breaker. */
export const FAILURES_TO_OPEN = 5;
/** Short enough to be waited out in place, so that a blip fails no run. It doubles with each probe that fails. */
const FIRST_COOLDOWN_MS = 2_500;
const MAX_COOLDOWN_MS = 60_000;

/** An agent's recent runs are its last so many, within so long. Too few give no p95. */
const MAX_SAMPLES = 50;
const MIN_SAMPLES = 10;
const MAX_SAMPLE_AGE_MS = 600_000;
const MAX_TRACKED = 10_000;

/** Leave to make one call. Its result is reported once it is known; a call that we stopped ourselves has none. */
export type Admission = { waitMs: number } | { isProbe: boolean; report(healthy: boolean, failures?: number): void };

/** What this process has lately seen of each tenant's models, tools and agents. Losing it costs a few failed calls. */
export class Health {
  readonly #clock: Clock;
  readonly #breakers = new LRUCache<string, { failures: number; cooldownMs: number; until: number }>({
    max: MAX_TRACKED,
  });
  readonly #latencies = new LRUCache<string, { at: number; ms: number }[]>({ max: MAX_TRACKED });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** An open breaker lets one probe through in each cooldown. A new config version starts afresh, as it may be the fix. */
  admit(tenant: TenantRef, configVersion: number, target: `${"model" | "provider" | "tool"}/${string}`): Admission {
    const key = `${tenant.uid}/${configVersion}/${target}`;
    const now = this.#clock.now();
    const breaker = this.#breakers.get(key);
    const isProbe = breaker !== undefined && breaker.failures >= FAILURES_TO_OPEN;
    if (isProbe && now < breaker.until) return { waitMs: breaker.until - now };
    if (isProbe) breaker.until = now + breaker.cooldownMs;
    return {
      isProbe,
      report: (healthy, failures = 1) => (healthy ? this.#breakers.delete(key) : this.#fail(key, isProbe, failures)),
    };
  }

  noteRun(tenant: TenantRef, agent: string, ms: number): void {
    const key = `${tenant.uid}/${agent}`;
    this.#latencies.set(key, [...(this.#latencies.get(key) ?? []), { at: this.#clock.now(), ms }].slice(-MAX_SAMPLES));
  }

  p95Ms(tenant: TenantRef, agent: string): number | undefined {
    const since = this.#clock.now() - MAX_SAMPLE_AGE_MS;
    const times = (this.#latencies.get(`${tenant.uid}/${agent}`) ?? []).flatMap(({ at, ms }) => (at > since ? ms : []));
    return times.length < MIN_SAMPLES ? undefined : times.sort((a, b) => a - b)[Math.ceil(times.length * 0.95) - 1];
  }

  #fail(key: string, wasProbe: boolean, failures: number): void {
    const breaker = this.#breakers.get(key) ?? { failures: 0, cooldownMs: FIRST_COOLDOWN_MS, until: 0 };
    const opens = breaker.failures < FAILURES_TO_OPEN && breaker.failures + failures >= FAILURES_TO_OPEN;
    breaker.failures += failures;
    if (wasProbe) breaker.cooldownMs = Math.min(MAX_COOLDOWN_MS, breaker.cooldownMs * 2);
    if (wasProbe || opens) breaker.until = this.#clock.now() + breaker.cooldownMs;
    this.#breakers.set(key, breaker);
  }
}
