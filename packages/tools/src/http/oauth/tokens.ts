import { type Http, unlessAborted, within } from "@arreio/runtime";
import { LRUCache } from "lru-cache";
import { type Grant, type NoToken, noToken, requestToken, TRY_AGAIN } from "./grant.ts";

export const MAX_TOKENS = 1_000;
const REQUEST_TIMEOUT_MS = 15_000;
/** Short, since an effect that meets an expired token fails. */
const UNSTATED_LIFETIME_MS = 5 * 60_000;
const MAX_LIFETIME_MS = 24 * 3_600_000;
const RENEW_EARLY_MS = 60_000;
const MAX_EARLIER_TOKENS = 2;

export interface Token {
  value: string;
  renewAt: number;
  /** Those that it replaced. They may still be good, and a target may still quote them. */
  earlier: string[];
}

/** The access tokens of one process. They are never stored. */
export class Tokens {
  readonly #tokens = new LRUCache<string, Token>({ max: MAX_TOKENS });
  readonly #requests = new Map<string, { answer: Promise<Token | NoToken>; stop: AbortController }>();

  kept({ key }: Grant): Token | undefined {
    const token = this.#tokens.get(key);
    return token && Date.now() < token.renewAt ? token : undefined;
  }

  /** Calls share one request, which outlives any of them: each stops waiting at its own `signal`. */
  async fetch(grant: Grant, { http, signal }: { http: Http; signal: AbortSignal }): Promise<Token | NoToken> {
    const giveUp = () => noToken(`${grant.request.url.host} had not answered yet.`, TRY_AGAIN);
    if (signal.aborted) return giveUp();
    const { answer } = this.#requests.get(grant.key) ?? this.#begin(grant, http);
    return unlessAborted(answer, signal, giveUp);
  }

  /** Only this very token: a late 401 must not cost the one that has replaced it. */
  drop(token: Token): void {
    token.renewAt = 0;
  }

  close(): void {
    for (const { stop } of this.#requests.values()) stop.abort();
  }

  #begin(grant: Grant, http: Http) {
    const stop = new AbortController();
    const answer = this.#renew(grant, http, stop.signal).finally(() => this.#requests.delete(grant.key));
    this.#requests.set(grant.key, { answer, stop });
    return { answer };
  }

  async #renew(grant: Grant, http: Http, stopping: AbortSignal): Promise<Token | NoToken> {
    const askedAt = Date.now();
    const issued = await within(REQUEST_TIMEOUT_MS, stopping, (signal) => requestToken(grant, http, signal));
    if ("type" in issued) return issued;

    const lifetimeMs = Math.min(issued.lifetimeMs ?? UNSTATED_LIFETIME_MS, MAX_LIFETIME_MS);
    const last = this.#tokens.get(grant.key);
    const token = {
      value: issued.value,
      renewAt: askedAt + lifetimeMs - Math.min(RENEW_EARLY_MS, lifetimeMs / 2),
      earlier: last ? [last.value, ...last.earlier].slice(0, MAX_EARLIER_TOKENS) : [],
    };
    this.#tokens.set(grant.key, token);
    return token;
  }
}
