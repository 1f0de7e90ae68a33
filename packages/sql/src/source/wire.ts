import { EventEmitter } from "node:events";
import { isIP, type LookupFunction, Socket } from "node:net";
import type { Readable } from "node:stream";
import pg from "pg";

/** The server sent more than it was allowed to. */
export class Overflow extends Error {}

/** What pg's types leave out. */
interface Connection extends pg.Connection {
  attachListeners(stream: EventEmitter): void;
}
const Connection = pg.Connection as unknown as new (config: object) => Connection;

/** A connection to a server that a tenant controls, which can neither fill this process's memory nor crash it. */
export class Wire extends Connection {
  /** Bytes that may still come. The driver holds a whole row before it shows any, so they are counted here. */
  allowance: number;
  readonly #socket: Socket;

  /** Connects to `addresses` alone, whatever `host` resolves to by then. */
  constructor(host: string, port: number, addresses: string[], ssl: object | false, allowance: number) {
    const socket = new Socket();
    const lookup: LookupFunction = (_host, _options, found) =>
      process.nextTick(
        found,
        null,
        addresses.map((address) => ({ address, family: isIP(address) })),
      );
    const connect = socket.connect.bind(socket, { host, port, lookup, autoSelectFamily: true } as never);
    super({ ssl, stream: Object.assign(socket, { connect: () => (connect as () => Socket)() }) });
    this.#socket = socket;
    this.allowance = allowance;
  }

  get remoteAddress(): string | undefined {
    return this.#socket.remoteAddress;
  }

  override attachListeners(stream: Readable): void {
    const inlet = new EventEmitter();
    super.attachListeners(inlet);
    stream.on("data", (chunk: Buffer) => {
      try {
        inlet.emit("data", chunk);
        this.allowance -= chunk.length;
        if (this.allowance < 0) stream.destroy(new Overflow("The database sent too much."));
      } catch (cause) {
        stream.destroy(new Error("The server does not answer as Postgres does.", { cause }));
      }
    });
  }
}
