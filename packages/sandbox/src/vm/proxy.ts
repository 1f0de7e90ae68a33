import { type Http, HttpError, type HttpResponse, readUpTo } from "@arreio/runtime";
import { MB } from "../workspace.ts";
import type { Repositories } from "./repositories.ts";

const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

/** For one job. A page is held in memory while its links are changed. */
export const PROXY_BOUNDS = { requests: 2000, bytes: 2048 * MB, pageBytes: 16 * MB };

export interface GuestRequest {
  port: number;
  method: string;
  path: string;
}

/** Comes after the body, which counts only if the status is 200. `problem` is a sentence for the model. */
export interface Reply {
  status: number;
  headers?: Record<string, string>;
  problem?: string;
}

type Write = (chunk: Buffer) => Promise<void>;

/** One job's way out. Of what the guest sends, only the method, the path and the query leave the server. */
export class PackageProxy {
  readonly #repositories: Repositories;
  readonly #http: Http;
  readonly #bounds: typeof PROXY_BOUNDS;
  #requests = 0;
  #bytes = 0;

  constructor(repositories: Repositories, http: Http, bounds = PROXY_BOUNDS) {
    this.#repositories = repositories;
    this.#http = http;
    this.#bounds = bounds;
  }

  /** Never rejects. */
  async serve({ port, method, path }: GuestRequest, write: Write, signal: AbortSignal): Promise<Reply> {
    if (++this.#requests > this.#bounds.requests) {
      return { status: 429, problem: `One call may make ${this.#bounds.requests} requests for packages.` };
    }
    if (this.#isSpent) return this.#spent;
    if (method !== "GET" && method !== "HEAD") {
      return { status: 405, problem: "Package repositories can only be read, with GET and HEAD." };
    }
    const url = this.#repositories.outside(port, path);
    if (!url) return { status: 403, problem: "This server lists no package repository for that request." };
    const repository = this.#repositories.holding(url);
    if (!repository) return unlisted(url);

    const { authorization } = repository;
    // Every Python index speaks HTML, so that is the only form whose links need changing.
    const headers = { accept: "text/html, */*;q=0.1", "accept-encoding": "identity", "user-agent": "arreio" };
    let response: HttpResponse | undefined;
    try {
      response = await this.#http.request({
        url,
        method,
        headers: authorization ? { ...headers, authorization } : headers,
        signal,
      });
      if (response.status !== 200) return this.#withoutBody(url, response);
      return await this.#relay(url, method, response, write);
    } catch (error) {
      const problem = error instanceof HttpError ? error.message : `The download from ${url.host} broke off.`;
      return { status: 502, problem };
    } finally {
      response?.body.destroy();
    }
  }

  /** The page of an error may quote the request, and with it the credentials. */
  #withoutBody(url: URL, { status, headers }: HttpResponse): Reply {
    if (status === 404) return { status };
    const target = REDIRECT_STATUSES.includes(status) && headers.location && URL.parse(`${headers.location}`, url.href);
    // Told of a 401, pip would ask for a password.
    if (!target) return { status: status < 500 ? 403 : 502, problem: `${url.host} answered ${status}.` };
    if (!this.#repositories.holding(target)) return unlisted(target);
    // The guest follows it, so each hop is checked, counted and given its own repository's credentials.
    const location = this.#repositories.inside(target.origin, url) + target.pathname + target.search;
    return { status, headers: { location } };
  }

  async #relay(url: URL, method: string, { headers, body }: HttpResponse, write: Write): Promise<Reply> {
    const type = `${headers["content-type"] ?? "application/octet-stream"}`;
    const length = method === "HEAD" && headers["content-length"];
    const chunks = this.#counted(body);
    if (/^(text\/|application\/[\w.]+\+)html\b/i.test(type)) {
      const page = await readUpTo(chunks, this.#bounds.pageBytes);
      if (!page) return { status: 403, problem: `A page of ${url.host} is over ${this.#bounds.pageBytes} bytes.` };
      await write(Buffer.from(this.#repositories.inside(page.toString("latin1"), url), "latin1"));
    } else {
      for await (const chunk of chunks) await write(chunk);
    }
    if (this.#isSpent) return this.#spent;
    return { status: 200, headers: { "content-type": type, ...(length && { "content-length": `${length}` }) } };
  }

  async *#counted(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of body) {
      this.#bytes += chunk.length;
      if (this.#isSpent) return;
      yield chunk;
    }
  }

  get #isSpent(): boolean {
    return this.#bytes > this.#bounds.bytes;
  }

  get #spent(): Reply {
    return { status: 429, problem: `One call may download ${this.#bounds.bytes} bytes of packages.` };
  }
}

function unlisted({ origin, pathname }: URL): Reply {
  return { status: 403, problem: `${origin}${pathname} is outside the package repositories that this server lists.` };
}
