import type { RequestId, SocketMessage } from "@arreio/contract";
import { requestId, socketRequest } from "@arreio/contract";
import { parseTraceparent } from "@arreio/core";
import type { WebSocket } from "@fastify/websocket";
import type { FastifyRequest } from "fastify";
import type { Pass } from "../../live/turnstile.ts";
import type { Services } from "../../services.ts";
import { type Caller, requireAccess } from "../access.ts";
import { admit } from "../admit.ts";
import { callerOf } from "../authenticate.ts";
import { parseOrRefuse, readJson } from "../bodies.ts";
import { problemFor } from "../problems.ts";
import { HEARTBEAT_MS } from "../sse.ts";
import { perform } from "./requests.ts";
import { Streams } from "./streams.ts";

export const GOING_AWAY = 1001;
/** A refusal closes the socket with this plus its HTTP status, and with its code as the reason. */
const REFUSED = 4000;
/** Pings in a row that a client may leave unanswered. */
const MAX_MISSED_PINGS = 3;

/** One client's socket. It holds one request, and one batch for each stream, however slowly the client reads. */
export class Connection {
  readonly #services: Services;
  readonly #socket: WebSocket;
  readonly #request: FastifyRequest;
  readonly #streams: Streams;
  #turn = Promise.resolve();
  #queued = 0;
  #missedPings = 0;
  #expiry: NodeJS.Timeout | undefined;

  constructor(services: Services, socket: WebSocket, request: FastifyRequest) {
    this.#services = services;
    this.#socket = socket;
    this.#request = request;
    this.#streams = new Streams(services, (messages) => this.#send(...messages), request.log);
  }

  open(): void {
    const heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
    this.#watchExpiry();
    this.#socket.on("message", (bytes: Buffer) => this.#receive(bytes));
    this.#socket.on("pong", () => {
      this.#missedPings = 0;
    });
    this.#socket.on("close", () => {
      clearInterval(heartbeat);
      clearTimeout(this.#expiry);
      this.#streams.close();
    });
  }

  /** Requests are answered in order, and no more are read until they have been. */
  #receive(bytes: Buffer): void {
    this.#queued++;
    this.#socket.pause();
    this.#turn = this.#turn.then(async () => {
      if (this.#socket.readyState === this.#socket.OPEN) await this.#answer(bytes);
      if (--this.#queued === 0) this.#socket.resume();
    });
  }

  async #answer(bytes: Buffer): Promise<void> {
    let id: RequestId | null = null;
    let pass: Pass | undefined;
    try {
      const body = readJson(bytes);
      id = requestId.safeParse((body as { id?: unknown } | null)?.id).data ?? null;
      const request = parseOrRefuse(socketRequest, body);
      pass = await admit(this.#services, this.#request.caller);
      const traceparent = ("traceparent" in request && request.traceparent) || this.#request.caller.traceparent;
      const caller = { ...(await this.#caller()), traceparent: parseTraceparent(traceparent) };
      if (caller.credential === "operator")
        await this.#services.store.admin(caller.tenant, caller.actor).note("operator.request", `WS ${request.type}`);
      const { runId, watch } = await perform(this.#services, caller, this.#streams, request);
      const sent = this.#send({ type: "ok", id: request.id, runId, follows: watch && true });
      if (watch) this.#streams.add(request.id, watch, runId);
      await sent;
    } catch (error) {
      await this.#send({ type: "error", id, problem: problemFor(error as Error, this.#request) });
    } finally {
      pass?.leave();
    }
  }

  /** With the rights of this moment. A credential that has none left ends the socket. */
  async #caller(): Promise<Caller> {
    try {
      const caller = await callerOf(this.#services, this.#request.proof);
      requireAccess(caller, "member");
      if (this.#request.caller.isAdmin && !caller.isAdmin) this.#refuse(403, "rights_changed");
      return caller;
    } catch (error) {
      const { status, code } = problemFor(error as Error, this.#request);
      if (status < 500) this.#refuse(status, code);
      throw error;
    }
  }

  #beat(): void {
    if (++this.#missedPings > MAX_MISSED_PINGS) {
      this.#socket.terminate();
      return;
    }
    this.#socket.ping();
    // A page cannot see pings.
    this.#send({ type: "heartbeat" });
    this.#watchExpiry();
    this.#caller().catch(() => {});
  }

  /** Only once it is near, since a timer cannot be set as far ahead as a token can last. */
  #watchExpiry(): void {
    const { proof } = this.#request;
    const leftMs = proof.type === "token" ? proof.expiresAt - Date.now() : Number.POSITIVE_INFINITY;
    if (leftMs <= HEARTBEAT_MS) this.#expiry ??= setTimeout(() => this.#refuse(401, "token_expired"), leftMs);
  }

  #refuse(status: number, code: string): void {
    this.#streams.close();
    this.#socket.close(REFUSED + status, code);
  }

  /** Resolves when they have left this process, or never will. */
  #send(...messages: SocketMessage[]): Promise<void> {
    return new Promise((resolve) => {
      for (const message of messages)
        this.#socket.send(JSON.stringify(message), message === messages.at(-1) ? () => resolve() : undefined);
    });
  }
}
