import { Readable } from "node:stream";
import { type Http, type HttpResponse, readUpTo } from "@arreio/runtime";
import type { FetchLike } from "@modelcontextprotocol/client";
import { Fault } from "../fault.ts";

const BODILESS_STATUSES = [204, 205, 304];
const MAX_DOCUMENT_BYTES = 256 * 1024;

/** Sends one of the SDK's requests through the guarded client: once, and following no redirect. */
export function send(http: Http, url: string | URL, init: RequestInit, signal: AbortSignal): Promise<HttpResponse> {
  return http.request({
    url: new URL(url),
    method: init.method ?? "GET",
    headers: {
      "user-agent": "Arreio",
      ...Object.fromEntries(new Headers(init.headers)),
      "accept-encoding": "identity",
    },
    body: init.body?.toString(),
    signal,
  });
}

/** `content` stands for the response's own body. */
export function toResponse({ status, headers, body }: HttpResponse, content: AsyncIterable<Buffer> | Buffer[]) {
  const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, [value].flat().join(", ")]);
  const isBodiless = BODILESS_STATUSES.includes(status);
  if (isBodiless) body.destroy();
  const stream = isBodiless ? null : (Readable.toWeb(Readable.from(content)) as ReadableStream);
  return new Response(stream, { status, headers: pairs });
}

/** For OAuth's small documents. */
export function documentFetch(http: Http, signal: AbortSignal): FetchLike {
  return async (url, init = {}) => {
    const response = await send(http, url, init, signal);
    const bytes = await readUpTo(response.body, MAX_DOCUMENT_BYTES);
    if (!bytes) throw new Fault(`An OAuth document is larger than ${MAX_DOCUMENT_BYTES} bytes.`);
    return toResponse(response, [bytes]);
  };
}
