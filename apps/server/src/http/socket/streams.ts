import type { RequestId, SocketMessage } from "@arreio/contract";
import { invalidField, Refusal } from "@arreio/runtime";
import type { FastifyBaseLogger } from "fastify";
import type { Services } from "../../services.ts";
import { follow, type Watch } from "../operations/watch.ts";

const MAX_STREAMS = 100;

type Send = (messages: SocketMessage[]) => Promise<void>;
type Stream = { stop: AbortController; sessionId: string; runId: string | undefined };

/** The runs and sessions that one socket follows, each under the id of the request that asked for it. */
export class Streams {
  readonly #services: Services;
  readonly #send: Send;
  readonly #log: FastifyBaseLogger;
  readonly #open = new Map<RequestId, Stream>();
  #closed = false;

  constructor(services: Services, send: Send, log: FastifyBaseLogger) {
    this.#services = services;
    this.#send = send;
    this.#log = log;
  }

  requireRoom(id: RequestId): void {
    if (this.#open.has(id)) throw invalidField("id", "is that of a stream which is still open");
    if (this.#open.size >= MAX_STREAMS)
      throw new Refusal(429, "too_many_streams", `A socket can follow at most ${MAX_STREAMS} runs and sessions.`);
  }

  covers(sessionId: string, runId: string): boolean {
    return [...this.#open.values()].some((open) => open.sessionId === sessionId && (open.runId ?? runId) === runId);
  }

  add(id: RequestId, watch: Watch, runId: string | undefined): void {
    if (this.#closed) return;
    const stop = new AbortController();
    this.#open.set(id, { stop, sessionId: watch.session.id, runId });
    this.#pump(id, watch, stop.signal);
  }

  remove(id: RequestId): void {
    this.#open.get(id)?.stop.abort();
    this.#open.delete(id);
  }

  close(): void {
    this.#closed = true;
    for (const id of this.#open.keys()) this.remove(id);
  }

  async #pump(id: RequestId, watch: Watch, signal: AbortSignal): Promise<void> {
    try {
      for await (const batch of watch.isOver ? [] : follow(this.#services, watch, signal)) {
        if (signal.aborted) continue;
        await this.#send(batch.map(({ id: cursor, event }) => ({ type: "event", id, cursor, event })));
      }
    } catch (err) {
      this.#log.error({ err }, "An event stream failed.");
    }
    if (signal.aborted) return;
    this.#open.delete(id);
    await this.#send([{ type: "done", id, complete: watch.isOver || watch.view.ended }]);
  }
}
