import type { ListedEvent } from "@arreio/contract";
import { Patience } from "./patience.ts";
import { ClientCalls, type ToolHandler } from "./tools.ts";
import type { CallOptions, PostOptions, Transport } from "./transport.ts";

/** A connection that is still heard from at this age has worked, even if nothing happened in the session. */
const HEALTHY_AGE_MS = 10_000;

interface ReadOptions extends CallOptions {
  /** Handlers for tools of `type: client`, by name. The stream runs each call once, reports it, and goes on. */
  tools?: Record<string, ToolHandler>;
}

export interface StreamOptions extends ReadOptions, PostOptions {}

export interface FollowOptions extends ReadOptions {
  /** The `id` of the last event that you have. */
  cursor?: string;
}

/** Where a stream has got to. */
export type Place = { runId: string | undefined; readonly cursor: string | undefined };

/** How a stream's events travel. */
export interface Carrier {
  readonly endsAtWait: boolean;
  /** Whether to try again after this failure of a stream that has never opened. Without it, never. */
  insists?(error: unknown): boolean;
  /**
   * One connection's events after `place`, whose `runId` it fills in. A batch is empty when the connection opens, and
   * for a heartbeat. Returns whether the stream is complete.
   */
  connect(place: Place, signal: AbortSignal | undefined): AsyncGenerator<ListedEvent[], boolean>;
}

/**
 * Events, each once and in order, across broken connections. Nothing is sent until it is iterated. A failure to open
 * the first connection is thrown at once, and a message is never added twice.
 */
export class EventStream implements AsyncIterable<ListedEvent> {
  /** Of a run's stream. Known as soon as the server has accepted the run, which may be long before its first event. */
  runId: string | undefined;
  /** The `id` of the last event given out. */
  cursor: string | undefined;

  readonly #carrier: Carrier;
  readonly #calls: ClientCalls;
  readonly #patience: Patience;
  readonly #signal: AbortSignal | undefined;
  #hasOpened = false;

  constructor(transport: Transport, carrier: Carrier, runId: string | undefined, options: FollowOptions = {}) {
    this.#carrier = carrier;
    this.#calls = new ClientCalls(transport, options.tools);
    this.#patience = new Patience(transport.renewsKey);
    this.#signal = options.signal;
    this.runId = runId;
    this.cursor = options.cursor;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<ListedEvent> {
    for (;;) {
      let failure: unknown;
      try {
        await this.#calls.settle(this.#signal);
        const end = yield* this.#connection();
        if (end === "complete") return;
        if (end === "called") continue;
      } catch (error) {
        this.#signal?.throwIfAborted();
        if (!(this.#hasOpened || this.#carrier.insists?.(error)) || !this.#patience.mayPass(error)) throw error;
        failure = error;
      }
      await this.#patience.wait(failure, this.#signal);
    }
  }

  /** It lets go for a client's call, whose handler may take as long as a person does. */
  async *#connection(): AsyncGenerator<ListedEvent, "complete" | "called" | "broken"> {
    const batches = this.#carrier.connect(this, this.#signal);
    let since: number | undefined;
    try {
      for (;;) {
        const { done, value } = await batches.next();
        if (done) return value ? "complete" : "broken";
        this.#hasOpened = true;
        since ??= Date.now();
        if (value.length > 0 || Date.now() - since >= HEALTHY_AGE_MS) this.#patience.renew();
        for (const event of value) {
          this.#signal?.throwIfAborted();
          this.cursor = event.id;
          const isCalled = this.#calls.take(event);
          yield event;
          if (isCalled) return "called";
          if (this.#endsAt(event)) return "complete";
        }
      }
    } finally {
      await batches.return(false);
    }
  }

  #endsAt({ type }: ListedEvent): boolean {
    if (type === "run.waiting") return this.#carrier.endsAtWait;
    return type === "run.ended" && this.runId !== undefined;
  }
}
