import type * as api from "@arreio/contract";
import { unlessAborted } from "./abort.ts";
import { ArreioError, socketClosed } from "./error.ts";
import { type Asked, Link, type WebSocketClass } from "./link.ts";
import { Patience } from "./patience.ts";
import { type Carrier, EventStream, type FollowOptions, type Place, type StreamOptions } from "./stream.ts";
import { type CallOptions, type PostOptions, randomKey, type Transport } from "./transport.ts";

export interface SocketOptions {
  /** Node 20 has none of its own: pass the one from the `ws` package. */
  WebSocket?: WebSocketClass;
}

type Followed = { runId: string; sessionId?: undefined } | { sessionId: string; runId?: undefined };

/**
 * Many sessions on one WebSocket, which opens at first use. Once it has opened, whatever a drop cuts short is taken up
 * on a new one: a stream from its cursor, and a request under the same idempotency key.
 */
export class ArreioSocket {
  readonly #transport: Transport;
  readonly #WebSocket: WebSocketClass;
  #link: Link | undefined;
  #hasOpened = false;
  #isClosed = false;

  constructor(transport: Transport, options: SocketOptions = {}) {
    const WebSocket = options.WebSocket ?? (globalThis as SocketOptions).WebSocket;
    if (!WebSocket) throw new TypeError('There is no WebSocket here. Pass the one from "ws": socket({ WebSocket }).');
    this.#transport = transport;
    this.#WebSocket = WebSocket;
  }

  /** Sends the message when iterated, and gives the events that follow it, through any waits, until its run ends. */
  start(sessionId: string, body: Omit<api.NewRun, "background">, options: StreamOptions = {}): EventStream {
    const start = { ...body, type: "start", sessionId, ...keyOf(options) } as const;
    // As over HTTP, only the server knows where a message joined its run until an event gives a cursor.
    const request = ({ runId, cursor }: Place): Asked => (cursor ? { type: "follow", runId, cursor } : start);
    return new EventStream(this.#transport, this.#carrier(request), undefined, options);
  }

  /** A run's events until it ends, or a session's until you stop reading. */
  follow({ runId, sessionId }: Followed, options?: FollowOptions): EventStream {
    const request = ({ cursor }: Place): Asked => ({ type: "follow", runId, sessionId, cursor });
    return new EventStream(this.#transport, this.#carrier(request), runId, options);
  }

  /** Adds a message to the session's running run. With none, it starts one, which is yours to follow. */
  async steer(sessionId: string, body: { input: string }, options?: PostOptions): Promise<{ runId: string }> {
    return {
      runId: (await this.#request({ ...body, type: "steer", sessionId, ...keyOf(options) }, options)) as string,
    };
  }

  async cancel(runId: string, options?: CallOptions): Promise<void> {
    await this.#request({ type: "cancel", runId }, options);
  }

  async decide(approvalId: string, body: api.Decision, options?: PostOptions): Promise<void> {
    await this.#request({ ...body, type: "decide", approvalId, ...keyOf(options) }, options);
  }

  /** Gives a call of a client tool its result. A stream's `tools` do this for you. */
  async report(runId: string, body: api.CallResult, options?: PostOptions): Promise<void> {
    await this.#request({ ...body, type: "result", runId, ...keyOf(options) }, options);
  }

  /** For good. Streams and requests that are under way fail with `socket_closed`, and runs carry on. */
  close(): void {
    this.#isClosed = true;
    this.#link?.drop(socketClosed());
  }

  /** A socket that never opened is more likely a mistake than a break, and a rate limit is for the caller to hear. */
  #insists(error: unknown): boolean {
    return this.#hasOpened && !(error instanceof ArreioError && error.status === 429);
  }

  #carrier(request: (place: Place) => Asked): Carrier {
    return {
      insists: (error) => this.#insists(error),
      endsAtWait: false,
      connect: (place, signal) => this.#events(request(place), place, signal),
    };
  }

  async *#events(request: Asked, place: Place, signal?: AbortSignal): AsyncGenerator<api.ListedEvent[], boolean> {
    for await (const message of (await this.#open(signal)).ask(request, signal)) {
      if (message.type === "done") return message.complete;
      if (message.type === "ok") place.runId = message.runId;
      yield message.type === "event" ? [{ ...message.event, id: message.cursor }] : [];
    }
    return false;
  }

  /** Returns the run that it was about, if any. */
  async #request(request: Asked, { signal }: CallOptions = {}): Promise<string | undefined> {
    const patience = new Patience(this.#transport.renewsKey);
    for (;;) {
      try {
        for await (const message of (await this.#open(signal)).ask(request, signal))
          if (message.type === "ok") return message.runId;
      } catch (error) {
        if (!this.#insists(error) || !patience.mayPass(error)) throw error;
        await patience.wait(error, signal);
      }
    }
  }

  async #open(signal: AbortSignal | undefined): Promise<Link> {
    signal?.throwIfAborted();
    if (this.#isClosed) throw socketClosed();
    if (!this.#link || this.#link.isDropped) this.#link = new Link(this.#transport, this.#WebSocket);
    const link = this.#link;
    await unlessAborted(link.opened, signal);
    this.#hasOpened = true;
    return link;
  }
}

function keyOf({ idempotencyKey = randomKey() }: PostOptions = {}) {
  return { idempotencyKey };
}
