import { type Http, HttpError, type HttpRequest, type HttpResponse } from "@arreio/runtime";
import { type Attempt, Connections, guardedAddresses, type Resolve } from "./connections.ts";
import { createGuard } from "./guard.ts";

export const MAX_REDIRECTS = 5;
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const MALFORMED_CODES = ["UND_ERR_INVALID_ARG", "UND_ERR_NOT_SUPPORTED", "UND_ERR_REQ_CONTENT_LENGTH_MISMATCH"];

export interface HttpOptions {
  /** What may be reached besides public addresses. `all` is for addresses that the operator supplied. */
  allow: readonly string[] | "all";
  resolve?: Resolve;
}

/** The client for every address that a tenant or a model supplies. `close` cuts whatever is still under way. */
export function createHttp({ allow, resolve }: HttpOptions): Http & { close(): Promise<void> } {
  const guard = createGuard(allow);
  const connections = new Connections(guard, resolve);
  return {
    request: (request) => (request.followRedirects && request.method === "GET" ? follow : send)(connections, request),
    addresses: (host, port) => guardedAddresses(guard, host, port, resolve),
    close: () => connections.destroy(),
  };
}

async function follow(connections: Connections, first: HttpRequest): Promise<HttpResponse> {
  let request = first;
  let response = await send(connections, request);
  for (let redirects = 0; ; redirects++) {
    const { location } = response.headers;
    if (!REDIRECT_STATUSES.includes(response.status) || typeof location !== "string") return response;
    response.body.destroy();

    const url = URL.parse(location, request.url.href);
    if (!url) throw new HttpError("refused", `${request.url.host} redirected to something that is not a URL.`);
    if (redirects === MAX_REDIRECTS) {
      throw new HttpError("refused", `${first.url.host} redirected more than ${MAX_REDIRECTS} times.`);
    }
    const { method, headers, signal } = request;
    request = { url, method, signal, headers: url.origin === request.url.origin ? headers : {} };
    response = await send(connections, request).catch((error: HttpError) => {
      // This hop never left, but the first one did.
      throw error.kind === "unsent" ? new HttpError("lost", error.message, { cause: error.cause }) : error;
    });
  }
}

function send(connections: Connections, request: HttpRequest): Promise<HttpResponse> {
  const { url, method, headers, body, signal } = request;
  return new Promise((resolve, reject) => {
    const problem = requestProblem(request);
    if (problem) return reject(new HttpError("refused", problem));

    const attempt: Attempt = { written: false };
    // undici holds an aborted request until it has a connection, and then drops it unwritten. We don't wait for that.
    const onAbort = () => {
      const message = `The request to ${url.host} was stopped before it was ${attempt.written ? "answered" : "sent"}.`;
      reject(new HttpError(attempt.written ? "lost" : "unsent", message, { cause: signal.reason }));
    };
    if (signal.aborted) return onAbort();
    signal.addEventListener("abort", onAbort);

    const path = url.pathname + url.search;
    connections.request({ origin: url.origin, path, method, headers, body, signal, opaque: attempt }, (error, data) => {
      signal.removeEventListener("abort", onAbort);
      if (error) return reject(classify(error, url.host, attempt));
      // Destroying an unfinished body emits an error, which with no listener would end the process.
      resolve({ status: data.statusCode, headers: data.headers, body: data.body.on("error", ignore) });
    });
  });
}

function requestProblem({ url, headers }: HttpRequest): string | undefined {
  if (url.protocol !== "http:" && url.protocol !== "https:") return "Only http and https addresses can be reached.";
  if (url.username || url.password) return "An address cannot hold a user name or password; send them in a header.";
  // It would reach the other sites behind a host that the operator allowed.
  if (Object.keys(headers).some((name) => name.toLowerCase() === "host")) return "The Host header cannot be set.";
  return undefined;
}

/** Tells only the error's code: its message may quote the request, or name a private address. */
function classify(cause: Error & { code?: string }, host: string, { written }: Attempt): HttpError {
  if (cause instanceof HttpError) return cause;
  const code = cause.code ?? cause.name;
  if (written) return new HttpError("lost", `The connection to ${host} broke with no answer (${code}).`, { cause });
  return MALFORMED_CODES.includes(code)
    ? new HttpError("refused", `The request to ${host} has a method or header that HTTP cannot carry.`, { cause })
    : new HttpError("unsent", `Could not connect to ${host} (${code}).`, { cause });
}

function ignore(): void {}
