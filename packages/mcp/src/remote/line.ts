import type { Readable } from "node:stream";
import type { Http } from "@arreio/runtime";
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import { CUT_SHORT, Fault, noAnswer, statusFault } from "../fault.ts";
import { MAX_ANSWER_BYTES, MAX_ANSWER_MB, Peer, type Work } from "../peer.ts";
import { send, toResponse } from "./fetch.ts";

/** In one use of a line. A server can cause requests too, by asking questions or having a stream resumed. */
const MAX_REQUESTS = 200;
const GOODBYE_MS = 2_000;
const PLAIN_REFUSALS = [401, 403, 408, 429];

/** Any other refusal may only mean that the server speaks the other revision, which is for the SDK to judge. */
function isForSdk(status: number): boolean {
  return status < 300 || (status >= 400 && status < 500 && !PLAIN_REFUSALS.includes(status));
}

class Transport extends StreamableHTTPClientTransport {
  /** The SDK would wait out its timeout for a request whose stream has ended. After a real answer, this one is ignored. */
  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: CUT_SHORT, message: "The stream ended." };
    const onRequestStreamEnd = () => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** A way to a server over HTTP, with its session if it has one. It has one use at a time. */
export class Line {
  readonly #peer = new Peer();
  readonly #http: Http;
  readonly #transport: Transport;
  readonly #bodies: Readable[] = [];
  #isConnected = false;
  #headers: Record<string, string> = {};
  #spent = { requests: 0, bytes: 0 };

  constructor(http: Http, url: URL) {
    this.#http = http;
    this.#transport = new Transport(url, {
      fetch: (to, init = {}) => this.#fetch(to, init),
      // The SDK would post a call again to where a 307 points.
      requestInit: { redirect: "manual" },
    });
  }

  get hasSession(): boolean {
    return this.#transport.sessionId !== undefined;
  }

  /** A server may have forgotten a session. Better to learn that from a ping than from a call that must not be repeated. */
  async check(headers: Record<string, string>, signal: AbortSignal): Promise<void> {
    if (this.hasSession) await this.use(headers, ({ client }) => client.ping({ signal }));
  }

  async use<Result>(headers: Record<string, string>, work: Work<Result>): Promise<Result> {
    // A server may leave a stream open after its answer.
    for (const body of this.#bodies.splice(0)) body.destroy();
    this.#headers = headers;
    this.#spent = { requests: 0, bytes: 0 };
    try {
      if (!this.#isConnected) await this.#peer.connect(this.#transport);
      this.#isConnected = true;
      return await work(this.#peer);
    } catch (error) {
      if (this.#spent.bytes <= MAX_ANSWER_BYTES) throw error;
      throw new Fault(`The server's answer is larger than the limit of ${MAX_ANSWER_MB} MB.`, { unknown: true });
    }
  }

  /** Ends the session, and cuts whatever is under way. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#transport.close(), GOODBYE_MS);
    await this.#transport.terminateSession().catch(() => {});
    clearTimeout(timer);
    await this.#transport.close();
  }

  async #fetch(url: string | URL, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    // No stream is held open for what a server may want to say unasked. Resuming an answer sends nothing again.
    if (init.method === "GET" && !headers.has("last-event-id")) return new Response(null, { status: 405 });
    if (++this.#spent.requests > MAX_REQUESTS && init.method !== "DELETE") throw noAnswer();

    for (const [name, value] of Object.entries(this.#headers)) headers.set(name, value);
    const response = await send(this.#http, url, { ...init, headers }, init.signal as AbortSignal);
    this.#bodies.push(response.body);
    if (isForSdk(response.status)) return toResponse(response, this.#metered(response.body));
    response.body.destroy();
    throw statusFault(response.status, response.headers);
  }

  async *#metered(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const spent = this.#spent;
    try {
      for await (const chunk of body) {
        spent.bytes += chunk.length;
        if (spent.bytes > MAX_ANSWER_BYTES) break;
        yield chunk;
      }
    } catch {
      throw noAnswer();
    }
  }
}
