import { type Http, Refusal, readUpTo, type TenantRef } from "@arreio/runtime";
import { createRemoteJWKSet, customFetch, type FetchImplementation, type JWTVerifyGetKey } from "jose";
import { LRUCache } from "lru-cache";

const MAX_KEY_SETS = 5_000;
const MAX_KEY_SET_BYTES = 256 * 1024;
/** A key that its provider has withdrawn is taken for this long at most. */
const KEEP_MS = 10 * 60_000;
/** Anyone can send a token, and so must not be able to make a provider be asked more often than this. */
const BETWEEN_FETCHES_MS = 5_000;

/** The public keys of identity providers, fetched through the address guard. */
export class KeySets {
  readonly #http: Http;
  readonly #sets = new LRUCache<string, JWTVerifyGetKey>({ max: MAX_KEY_SETS });

  constructor(http: Http) {
    this.#http = http;
  }

  at(tenant: TenantRef, url: string): JWTVerifyGetKey {
    const cacheKey = `${tenant.uid}/${url}`;
    const set =
      this.#sets.get(cacheKey) ??
      createRemoteJWKSet(new URL(url), {
        cacheMaxAge: KEEP_MS,
        cooldownDuration: BETWEEN_FETCHES_MS,
        [customFetch]: this.#fetcher(),
      });
    this.#sets.set(cacheKey, set);
    return set;
  }

  #fetcher(): FetchImplementation {
    let failure: { refusal: Refusal; until: number } | undefined;
    return async (url, { signal }) => {
      if (failure && Date.now() < failure.until) throw failure.refusal;
      try {
        return Response.json(await this.#download(new URL(url), signal));
      } catch (error) {
        const detail = `The identity provider's keys could not be read. ${(error as Error).message}`;
        failure = { refusal: new Refusal(503, "sign_in_unavailable", detail), until: Date.now() + BETWEEN_FETCHES_MS };
        throw failure.refusal;
      }
    };
  }

  async #download(url: URL, signal: AbortSignal): Promise<object> {
    const headers = { accept: "application/json" };
    const { status, body } = await this.#http.request({ url, method: "GET", headers, signal, followRedirects: true });
    const bytes = await readUpTo(body, MAX_KEY_SET_BYTES);
    if (status !== 200) throw new Error(`It answered ${status}.`);
    if (!bytes) throw new Error(`They are larger than ${MAX_KEY_SET_BYTES} bytes.`);
    const document = await new Response(bytes).json().catch(() => undefined);
    if (!Array.isArray((document as { keys?: unknown } | undefined)?.keys)) throw new Error("They are no JWKS.");
    return document as object;
  }
}
