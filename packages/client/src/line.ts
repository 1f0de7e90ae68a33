import { createParser, type EventSourceMessage } from "eventsource-parser";
import { unreachable } from "./error.ts";

/** Several missed heartbeats: the connection is dead, though nobody closed it. */
export const MAX_SILENCE_MS = 60_000;
const MAX_EVENT_CHARS = 64_000_000;

/** The life of one connection of a stream, which ends when the caller aborts or the server goes silent. */
export class Line {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;

  readonly #caller: AbortSignal | undefined;
  readonly #origin: string;
  readonly #abort = () => this.#controller.abort(this.#caller?.reason);

  constructor(caller: AbortSignal | undefined, origin: string) {
    caller?.throwIfAborted();
    caller?.addEventListener("abort", this.#abort);
    this.#caller = caller;
    this.#origin = origin;
  }

  /** Only time spent waiting for the server counts as silence, so a slow reader keeps its connection. */
  hear<Result>(work: Promise<Result>): Promise<Result> {
    const giveUp = () => this.#controller.abort(unreachable(this.#origin, new Error("it went silent")));
    const timer = setTimeout(giveUp, MAX_SILENCE_MS);
    return work.finally(() => clearTimeout(timer));
  }

  /** Yields the messages that each chunk completes, which for a heartbeat is none. */
  async *read(body: ReadableStream<Uint8Array>): AsyncGenerator<EventSourceMessage[]> {
    const messages: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (message) => messages.push(message), maxBufferSize: MAX_EVENT_CHARS });
    const decoder = new TextDecoder();
    // Not every browser can iterate a ReadableStream.
    const reader = body.getReader();
    for (;;) {
      const { done, value } = await this.hear(reader.read()).catch((error) => {
        throw unreachable(this.#origin, error);
      });
      if (done) return;
      parser.feed(decoder.decode(value, { stream: true }));
      yield messages.splice(0);
    }
  }

  close(): void {
    this.#caller?.removeEventListener("abort", this.#abort);
    this.#controller.abort();
  }
}
