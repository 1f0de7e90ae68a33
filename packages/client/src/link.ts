import type { RequestId, SocketMessage, SocketRequest } from "@arreio/contract";
import { unlessAborted } from "./abort.ts";
import { ArreioError, tooLarge, unreachable } from "./error.ts";
import { MAX_SILENCE_MS } from "./line.ts";
import { createTicket } from "./tickets.ts";
import type { Transport } from "./transport.ts";

/** Of one stream. A WebSocket cannot be paused, so a reader that is this far behind resumes from its cursor. */
export const MAX_UNREAD = 1_000;
/** The server's limit, past which it would close the socket on all of its streams. */
export const MAX_REQUEST_BYTES = 4 * 1024 * 1024;

/** What the client needs of a browser's `WebSocket`, or of the one in the `ws` package. */
export type WebSocketClass = new (
  url: string,
) => {
  send(data: string): void;
  close(): void;
  addEventListener(type: "open" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close", listener: (event: { code: number; reason: string }) => void): void;
};

type WithoutId<Each> = Each extends unknown ? Omit<Each, "id"> : never;
export type Asked = WithoutId<SocketRequest>;
type Answer = Exclude<SocketMessage, { type: "error" }>;
type Inbox = { unread: SocketMessage[]; wake(): void };

/** The life of one WebSocket, from its ticket until it drops. */
export class Link {
  readonly opened: Promise<void>;

  readonly #origin: string;
  readonly #life = new AbortController();
  readonly #inboxes = new Map<RequestId, Inbox>();
  /** The server answers in order, which tells whose refusal it is when it could not read an id. */
  readonly #unanswered: RequestId[] = [];
  #socket: InstanceType<WebSocketClass> | undefined;
  #silence: ReturnType<typeof setTimeout> | undefined;
  #lastId = 0;

  constructor(transport: Transport, WebSocket: WebSocketClass) {
    this.#origin = transport.origin;
    this.#expectWord();
    this.opened = unlessAborted(this.#open(transport, WebSocket), this.#life.signal);
    this.opened.catch((error) => this.drop(error));
  }

  get isDropped(): boolean {
    return this.#life.signal.aborted;
  }

  /** Sends a request on the open socket, and yields all that answers it. Leaving ends the stream that it opened. */
  async *ask(request: Asked, signal: AbortSignal | undefined): AsyncGenerator<Answer, never> {
    this.#life.signal.throwIfAborted();
    const id = this.#send(request);
    const inbox: Inbox = { unread: [], wake() {} };
    this.#inboxes.set(id, inbox);
    let mayFollow = ["start", "steer", "follow"].includes(request.type);
    try {
      for (;;) {
        const message = inbox.unread.shift();
        if (!message) {
          this.#life.signal.throwIfAborted();
          await unlessAborted(new Promise<void>((wake) => Object.assign(inbox, { wake })), signal);
          continue;
        }
        if (message.type === "error") throw new ArreioError(message.problem);
        if (message.type === "ok") mayFollow = message.follows === true;
        yield message;
      }
    } finally {
      if (mayFollow) this.#unfollow(id);
      this.#inboxes.delete(id);
    }
  }

  drop(reason: unknown): void {
    if (this.isDropped) return;
    this.#life.abort(reason);
    clearTimeout(this.#silence);
    this.#socket?.close();
    for (const inbox of this.#inboxes.values()) inbox.wake();
  }

  async #open(transport: Transport, WebSocket: WebSocketClass): Promise<void> {
    const { signal } = this.#life;
    const { url } = await createTicket(transport, {}, { signal });
    signal.throwIfAborted();
    const socket = new WebSocket(url);
    this.#socket = socket;
    socket.addEventListener("message", ({ data }) => this.#receive(data));
    socket.addEventListener("error", () => this.#lose("its WebSocket failed"));
    // If the credential is at fault, the request for the next ticket will say how.
    socket.addEventListener("close", ({ code, reason }) => this.#lose(`its WebSocket closed: ${reason || code}`));
    await new Promise<void>((resolve) => socket.addEventListener("open", () => resolve()));
  }

  #send(request: Asked): RequestId {
    const id = ++this.#lastId;
    const text = JSON.stringify({ ...request, id });
    if (new TextEncoder().encode(text).length > MAX_REQUEST_BYTES) throw tooLarge(MAX_REQUEST_BYTES);
    this.#socket?.send(text);
    this.#unanswered.push(id);
    return id;
  }

  #receive(data: unknown): void {
    if (this.isDropped) return;
    this.#expectWord();
    const message: SocketMessage = JSON.parse(String(data));
    if (message.type === "heartbeat") {
      for (const [id, { unread }] of this.#inboxes) if (unread.length === 0) this.#deliver(id, message);
      return;
    }
    const isAnswer = message.type === "ok" || message.type === "error";
    const id = isAnswer ? this.#unanswered.shift() : message.id;
    if (id !== undefined) this.#deliver(id, message);
  }

  #deliver(id: RequestId, message: SocketMessage): void {
    const inbox = this.#inboxes.get(id);
    if (!inbox) return;
    const isFull = inbox.unread.length === MAX_UNREAD;
    inbox.unread.push(isFull ? { type: "done", id, complete: false } : message);
    if (isFull) this.#unfollow(id);
    inbox.wake();
  }

  #unfollow(stream: RequestId): void {
    if (this.#inboxes.delete(stream) && !this.isDropped) this.#send({ type: "unfollow", stream });
  }

  #expectWord(): void {
    clearTimeout(this.#silence);
    this.#silence = setTimeout(() => this.#lose("it went silent"), MAX_SILENCE_MS);
  }

  #lose(why: string): void {
    this.drop(unreachable(this.#origin, new Error(why)));
  }
}
