import type { ListedEvent, Run } from "@arreio/contract";
import { unexpected } from "./error.ts";
import { Line } from "./line.ts";
import { type Carrier, EventStream, type FollowOptions, type Place, type StreamOptions } from "./stream.ts";
import { path, randomKey, type Transport } from "./transport.ts";

const EVENT_STREAM = "text/event-stream";

/** A run, a session, or a message to `start` with in a session. */
type Source = { runId?: string; sessionId?: string; start?: object };

export function overSse(transport: Transport, source: Source, options: FollowOptions & StreamOptions = {}) {
  return new EventStream(transport, new Sse(transport, source, options.idempotencyKey), source.runId, options);
}

/** Carries one stream, with a request for each connection. */
class Sse implements Carrier {
  readonly endsAtWait: boolean;

  readonly #transport: Transport;
  readonly #source: Source;
  readonly #idempotencyKey: string;
  #runHadEnded = false;

  constructor(transport: Transport, source: Source, idempotencyKey = randomKey()) {
    this.#transport = transport;
    this.#source = source;
    this.#idempotencyKey = idempotencyKey;
    this.endsAtWait = source.start !== undefined;
  }

  async *connect(place: Place, signal: AbortSignal | undefined): AsyncGenerator<ListedEvent[], boolean> {
    const line = new Line(signal, this.#transport.origin);
    try {
      const response = await line.hear(this.#open(place, line.signal));
      if (!response.body || response.status === 204) return true;

      const before = place.cursor;
      yield [];
      for await (const messages of line.read(response.body))
        yield messages.map(({ id = place.cursor, data }) => ({ ...JSON.parse(data), id }));
      return place.cursor === before && (await line.hear(this.#isPastTheEnd(place, line.signal)));
    } finally {
      line.close();
    }
  }

  async #open(place: Place, signal: AbortSignal): Promise<Response> {
    const transport = this.#transport;
    const { runId, cursor } = place;
    const headers = { accept: EVENT_STREAM, ...(cursor && { "last-event-id": cursor }) };
    const { sessionId = "", start } = this.#source;
    // The message may have joined a run midway. Until an event gives a cursor, only the server knows where, and a
    // repeat under the same key streams from there.
    const starts = start !== undefined && cursor === undefined;
    const owner = starts || runId === undefined ? path`/sessions/${sessionId}` : path`/runs/${runId}`;
    const response = await (starts
      ? transport.send("POST", `${owner}/runs`, { idempotencyKey: this.#idempotencyKey, headers, body: start, signal })
      : transport.send("GET", `${owner}/events`, { headers, signal }));

    const isStream = response.status === 204 || response.headers.get("content-type")?.startsWith(EVENT_STREAM);
    if (!isStream) throw unexpected(transport.origin, response, "an event stream");
    if (starts) {
      place.runId = response.headers.get("arreio-run") ?? undefined;
      if (!place.runId) throw unexpected(transport.origin, response, "an Arreio-Run header");
    }
    return response;
  }

  /** An empty stream proves that only if the run had ended before it opened: it may have ended just after. */
  async #isPastTheEnd({ runId }: Place, signal: AbortSignal): Promise<boolean> {
    if (runId === undefined || this.#runHadEnded) return this.#runHadEnded;
    const run = await this.#transport.json<Run>("GET", path`/runs/${runId}`, { signal });
    this.#runHadEnded = run.status === "ended";
    return false;
  }
}
