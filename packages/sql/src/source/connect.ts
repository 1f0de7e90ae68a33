import { connect as connectSocket, type Socket } from "node:net";
import type { ConnectionOptions } from "node:tls";
import type { Http } from "@arreio/runtime";
import pg from "pg";
import type { Address } from "./address.ts";
import { Wire } from "./wire.ts";

const CONNECT_TIMEOUT_MS = 10_000;
const MAX_CANCEL_MS = 2_000;
const MAX_HANDSHAKE_BYTES = 64 * 1024;
const NO_TLS = "The server does not support SSL connections";
const CANCEL_REQUEST = 80877102;

export interface Link {
  client: pg.Client;
  wire: Wire;
  /** Drops the connection. Postgres would not notice that until its query ends, so it is also asked to stop. */
  drop(): void;
}

/** Opens a connection of its own, past the address guard. It is dropped when `signal` fires. */
export async function connect(address: Address, ca: string | undefined, http: Http, signal: AbortSignal) {
  const addresses = await http.addresses(address.host, address.port);
  const { sslMode } = address;
  if (sslMode === "disable") return open(address, addresses, false, signal);

  const isVerified = sslMode.startsWith("verify") || ca !== undefined;
  const tls: ConnectionOptions = { ca, rejectUnauthorized: isVerified };
  if (sslMode === "verify-ca" && ca) tls.checkServerIdentity = () => undefined;
  return open(address, addresses, tls, signal).catch((error) => {
    if (error.message !== NO_TLS || isVerified || sslMode === "require") throw error;
    return open(address, addresses, false, signal);
  });
}

async function open(address: Address, addresses: string[], ssl: object | false, signal: AbortSignal): Promise<Link> {
  signal.throwIfAborted();
  const { host, port, user, database, password, options } = address;
  const wire = new Wire(host, port, addresses, ssl, MAX_HANDSHAKE_BYTES);
  const client = new pg.Client({
    ...{ host, port, user, database, ssl, connection: wire, sslnegotiation: "postgres" },
    // As a function, so that the driver never looks in PGPASSWORD or ~/.pgpass.
    password: () => password,
    application_name: "arreio",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  } as pg.ClientConfig) as pg.Client & { connectionParameters: object; processID: number; secretKey: number };
  // The driver takes an empty one from PGOPTIONS.
  Object.assign(client.connectionParameters, { options });
  // The query in progress fails with the same error.
  client.on("error", () => {});

  function drop() {
    const { remoteAddress } = wire;
    if (wire.stream.destroyed) return;
    const destroy = () => void wire.stream.destroy();
    if (!remoteAddress || !client.processID) return destroy();
    // A pooler passes the request on only while its client is still there. A query sent meanwhile would outlive it.
    wire.stream.cork();
    cancel(remoteAddress, port, client.processID, client.secretKey).once("close", destroy);
    setTimeout(destroy, MAX_CANCEL_MS).unref();
  }
  signal.addEventListener("abort", drop);
  wire.once("end", () => signal.removeEventListener("abort", drop));
  await client.connect().catch((error) => {
    wire.stream.destroy();
    throw error;
  });
  return { client, wire, drop };
}

function cancel(host: string, port: number, processId: number, key: number): Socket {
  const request = Buffer.alloc(16);
  for (const [index, word] of [request.length, CANCEL_REQUEST, processId, key].entries())
    request.writeInt32BE(word, index * 4);
  const socket = connectSocket({ host, port, signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
  socket.on("error", () => {}).write(request);
  return socket.resume().unref();
}
