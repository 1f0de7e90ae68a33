import type { ModelRequest } from "@arreio/core";
import type { Reply } from "./reply.ts";

/**
 * One provider's protocol. Its SDK gives only the types: a client of one reads keys and headers from the environment,
 * and its streams cost more than the rest of the turn.
 */
export interface Adapter {
  defaultBaseUrl: string;
  headers?: Record<string, string>;
  /** Under the base URL. */
  path: string;
  body(request: ModelRequest, baseUrl: URL): object;
  reader(reply: Reply): StreamReader;
  /** How the provider says that it will not take back the reasoning in the history. */
  refusedReplay: RegExp;
  /** The request with stand-ins for reasoning that the provider demands and the history lacks. */
  supplyReplay?(complaint: string, request: ModelRequest): ModelRequest | undefined;
}

/** Writes a stream's events into a reply, and finishes it. Throws a `Failure` when the stream reports one. */
export interface StreamReader {
  event(data: string): void;
  /** The stream came to a clean end, with the reply still unfinished. */
  end?(): void;
}
