import { on, once } from "node:events";
import { createRequire } from "node:module";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { Worker } from "node:worker_threads";

const SSL_REQUEST = 80877103;
const CANCEL_REQUEST = 80877102;
/** AuthenticationOk, then ReadyForQuery. */
const WELCOME = Buffer.from("R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I");
/** The messages after which a client waits for an answer: Query and Sync. */
const AWAITING = "QS";
const TERMINATE = "X";

/** In a thread, since PGlite blocks its own for as long as a query runs, and ignores statement_timeout. */
const ENGINE = `
  const { parentPort, workerData } = require("node:worker_threads");
  const ready = require(workerData.pglite).PGlite.create().then(async (database) => {
    await database.exec(workerData.seed);
    return database;
  });
  parentPort.on("message", async (bytes) => parentPort.postMessage(await (await ready).execProtocolRaw(bytes)));`;

/**
 * A real Postgres in memory, on a loopback port, for trying things out. It takes any password, and serves one
 * connection at a time. It runs `seed` at the first query, and again after a client has left in the middle of one.
 */
export async function startDatabaseServer(seed: string) {
  const pglite = createRequire(import.meta.url).resolve("@electric-sql/pglite");
  const sockets = new Set<Socket>();
  let engine: Worker | undefined;
  let turn: Promise<unknown> = Promise.resolve();

  async function ask(bytes: Buffer, left?: AbortSignal): Promise<Uint8Array> {
    engine ??= new Worker(ENGINE, { eval: true, execArgv: [], workerData: { pglite, seed } });
    try {
      engine.postMessage(bytes);
      return (await once(engine, "message", { signal: left }))[0];
    } catch (error) {
      await engine.terminate();
      engine = undefined;
      throw error;
    }
  }

  async function converse(socket: Socket, messages: AsyncIterable<Buffer>, left: AbortSignal): Promise<void> {
    let batch: Buffer[] = [];
    try {
      for await (const bytes of messages) {
        const type = bytes.toString("latin1", 0, 1);
        if (type === TERMINATE || left.aborted) break;
        batch.push(bytes);
        if (!AWAITING.includes(type)) continue;
        socket.write(await ask(Buffer.concat(batch), left));
        batch = [];
      }
    } catch (error) {
      socket.write(message("E", `SFATAL\0CXX000\0MThe database did not start: ${(error as Error).message}\0\0`));
    }
    if (engine) await ask(message("Q", "rollback\0"));
  }

  const server = createServer(async (socket) => {
    const left = new AbortController();
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => left.abort(sockets.delete(socket)));
    const messages = messagesOf(socket);
    for (let code = SSL_REQUEST; code === SSL_REQUEST; ) {
      code = (await messages.next()).value?.readInt32BE(4) ?? CANCEL_REQUEST;
      if (code === CANCEL_REQUEST) return void socket.destroy();
      socket.write(code === SSL_REQUEST ? "N" : WELCOME);
    }
    turn = turn.then(() => converse(socket, messages, left.signal)).finally(() => socket.end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    url: `postgres://postgres@127.0.0.1:${(server.address() as AddressInfo).port}/postgres`,
    async close(): Promise<void> {
      server.close();
      for (const socket of sockets) socket.destroy();
      await turn;
      await engine?.terminate();
    },
  };
}

function message(type: string, body: string): Buffer {
  const bytes = Buffer.from(`${type}....${body}`);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

/** The first messages have no type, and so start with the high byte of their length, which is 0. */
async function* messagesOf(socket: Socket): AsyncGenerator<Buffer, undefined> {
  const chunks = on(socket, "data", { close: ["close"] });
  let held = Buffer.alloc(0);
  try {
    for await (const [chunk] of chunks) {
      held = Buffer.concat([held, chunk]);
      while (held.length >= 5) {
        const size = held[0] === 0 ? Math.max(8, held.readUInt32BE(0)) : 1 + held.readUInt32BE(1);
        if (held.length < size) break;
        yield held.subarray(0, size);
        held = held.subarray(size);
      }
    }
  } catch {
    // A connection that was reset has simply ended.
  }
}
