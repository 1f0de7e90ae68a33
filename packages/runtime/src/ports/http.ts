import type { Readable } from "node:stream";

export interface HttpRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | Uint8Array;
  /** The only deadline, apart from a bound on connecting. It covers the response's body too. */
  signal: AbortSignal;
  /** Follow redirects of a GET, checking each address. Headers never follow one to another origin. */
  followRedirects?: boolean;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Must be read to its end or destroyed. */
  body: Readable;
}

/** A request that got no response. */
export class HttpError extends Error {
  /** `forbidden`: by the address guard. `refused`: as malformed. `unsent`: it certainly never left. `lost`: it may have. */
  readonly kind: "forbidden" | "refused" | "unsent" | "lost";

  constructor(kind: HttpError["kind"], message: string, options?: ErrorOptions) {
    super(message, options);
    this.kind = kind;
  }
}

export interface Http {
  /** Sends the request at most once. Rejects only with an `HttpError`. */
  request(request: HttpRequest): Promise<HttpResponse>;
  /** For another protocol: those of a host's IP addresses that may be reached. Connect to these, never to the name. */
  addresses(host: string, port: number): Promise<string[]>;
}

/** The wait that a response asks for, in either form of `Retry-After`. */
export function retryAfterMs(headers: HttpResponse["headers"], now = Date.now()): number | undefined {
  const header = headers["retry-after"];
  if (typeof header !== "string" || header.trim() === "") return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - now : Number(header) * 1000;
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}
