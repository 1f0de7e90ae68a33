import type { Problem } from "@arreio/contract";
import { unlessAborted } from "./abort.ts";
import { ArreioError, keyUnavailable, unexpected, unreachable } from "./error.ts";

export interface ArreioOptions {
  /** The server's address, without `/v1`. */
  url: string;
  /**
   * The operator key, a tenant's key or a user token. A browser must only ever hold a token. A function is asked before
   * every request, resumes included, so it should keep its token until that is about to expire.
   */
  key: string | (() => string | Promise<string>);
  /** Acts as this user. */
  user?: string;
  /** The tenant that an identity provider's token is for. With the operator key, acts as this tenant's admin. */
  tenant?: string;
  fetch?: typeof fetch;
}

export interface CallOptions {
  /** Stops waiting, and rejects with the signal's reason. It never cancels a run. */
  signal?: AbortSignal;
}

export interface PostOptions extends CallOptions {
  /** Makes the request safe to repeat: the same key gives the first one's result. */
  idempotencyKey?: string;
}

export interface RequestOptions extends PostOptions {
  query?: Record<string, string | number | Record<string, string> | undefined>;
  headers?: Record<string, string>;
  /** A string, a form or a blob is sent as it is, and anything else as JSON. */
  body?: object | string;
}

/** Builds a path in which each value is exactly one segment. */
export function path(literals: TemplateStringsArray, ...values: (string | number)[]): string {
  const segments = values.map((value) => {
    // fetch would resolve these away, however they were encoded, and so reach another route.
    if (/^\.{0,2}$/.test(`${value}`)) throw new TypeError(`"${value}" cannot be used as an id or a name.`);
    return encodeURIComponent(value);
  });
  return String.raw({ raw: literals }, ...segments);
}

/** Browsers keep `crypto.randomUUID` from pages that are served over plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Sends each request once. */
export class Transport {
  readonly origin: string;
  /** The server's address, with no slash at its end. */
  readonly root: string;
  readonly renewsKey: boolean;

  readonly #key: ArreioOptions["key"];
  readonly #headers: Headers;
  readonly #fetch: typeof fetch;

  constructor({ url, key, user, tenant, fetch: given }: ArreioOptions) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new TypeError("Arreio's url must be an http or https address, such as http://127.0.0.1:4800.");
    }

    const { origin, pathname } = new URL(url);
    this.origin = origin;
    this.root = origin + pathname.replace(/\/$/, "");
    this.renewsKey = typeof key === "function";
    this.#key = typeof key === "function" ? key : checked(key);
    this.#fetch = (input, init) => (given ?? fetch)(input, init);
    this.#headers = new Headers({ accept: "application/json" });
    if (user !== undefined) this.#headers.set("arreio-user", encodeURIComponent(user));
    if (tenant !== undefined) this.#headers.set("arreio-tenant", tenant);
  }

  async json<Result>(method: string, route: string, options: RequestOptions = {}): Promise<Result> {
    const response = await this.send(method, route, options);
    if (response.status === 204) return undefined as Result;
    const result = await this.#read(response, options.signal);
    if (result === undefined) throw unexpected(this.origin, response, "JSON");
    return result as Result;
  }

  async blob(route: string, options: RequestOptions = {}): Promise<Blob> {
    return this.#reaching((await this.send("GET", route, options)).blob(), options.signal);
  }

  /** Resolves only with a success. */
  async send(method: string, route: string, options: RequestOptions): Promise<Response> {
    const { query = {}, idempotencyKey, signal } = options;
    const url = new URL(`${this.root}/v1${route}`);
    for (const [name, value] of Object.entries(query)) {
      if (typeof value === "object") for (const key in value) url.searchParams.set(`${name}.${key}`, `${value[key]}`);
      else if (value !== undefined) url.searchParams.set(name, `${value}`);
    }

    const given = options.body;
    const isRaw = typeof given !== "object" || given instanceof FormData || given instanceof Blob;
    const body = isRaw ? given : JSON.stringify(given);
    const headers = new Headers(this.#headers);
    headers.set("authorization", `Bearer ${await unlessAborted(this.#currentKey(), signal)}`);
    if (typeof body === "string") headers.set("content-type", "application/json");
    if (idempotencyKey !== undefined) headers.set("idempotency-key", idempotencyKey);
    for (const [name, value] of Object.entries(options.headers ?? {})) headers.set(name, value);

    const response = await this.#reaching(this.#fetch(url.href, { method, headers, body, signal }), signal);
    if (response.ok) return response;
    const problem = await this.#read(response, signal);
    throw isProblem(problem) ? new ArreioError(problem) : unexpected(this.origin, response, "a problem document");
  }

  async #currentKey(): Promise<string> {
    const key = this.#key;
    if (typeof key === "string") return key;
    const fresh = await (async () => key())().catch((error) => {
      throw keyUnavailable(error);
    });
    return checked(fresh);
  }

  async #read(response: Response, signal: AbortSignal | undefined): Promise<unknown> {
    const text = await this.#reaching(response.text(), signal);
    try {
      return JSON.parse(text);
    } catch {
      return undefined;
    }
  }

  #reaching<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
    return work.catch((error) => {
      throw signal?.aborted ? signal.reason : unreachable(this.origin, error);
    });
  }
}

/** Here, because the error of Headers would quote the key. */
function checked(key: unknown): string {
  if (typeof key === "string" && /^[\x20-\x7e]+$/.test(key.trim())) return key.trim();
  throw new TypeError("Arreio's key must be one line of ASCII.");
}

function isProblem(body: unknown): body is Problem {
  const { code, detail, status } = (body ?? {}) as Partial<Problem>;
  return typeof code === "string" && typeof detail === "string" && typeof status === "number";
}
