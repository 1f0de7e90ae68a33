import { lookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { HttpError } from "@arreio/runtime";
import { Agent, type Dispatcher, Pool } from "undici";
import type { Guard } from "./guard.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** For each of a name's addresses but the last. Node's own 250 ms gives up on hosts that are merely far away. */
const ADDRESS_TIMEOUT_MS = 1_000;

/** Gives a host name's IP addresses. */
export type Resolve = (host: string) => Promise<string[]>;

/** Passed as a request's `opaque`, to learn whether any of the request may have left. */
export interface Attempt {
  written: boolean;
}

/** Keeps connections alive, and opens one only to an address that the guard has passed. */
export class Connections extends Agent {
  constructor(guard: Guard, resolve: Resolve = systemResolve) {
    super({ factory: (origin) => guardedPool(new URL(origin), guard, resolve) });
  }

  override dispatch(options: Dispatcher.RequestOptions<Attempt>, handler: Dispatcher.DispatchHandler): boolean {
    const attempt = options.opaque as Attempt;
    const onConnect = handler.onConnect?.bind(handler);
    // undici calls this just before it writes a request, and would call it again before writing it again.
    handler.onConnect = (abort) => {
      if (attempt.written) return abort(new Error("A request is never written twice."));
      attempt.written = true;
      onConnect?.(abort);
    };
    return super.dispatch(options, handler);
  }
}

export async function guardedAddresses(guard: Guard, name: string, port: number, resolve: Resolve = systemResolve) {
  const host = name.replace(/^\[|\]$/g, "");
  const addresses = isIP(host)
    ? [host]
    : await resolve(host).catch((cause) => {
        throw new HttpError("unsent", `Could not find ${name} (${cause.code}).`, { cause });
      });
  return passed(guard, { host, port, shown: `${name}:${port}` }, addresses);
}

function passed(guard: Guard, target: { host: string; port: number; shown: string }, addresses: string[]): string[] {
  const allowed = addresses.filter((address) => guard({ ...target, address }));
  if (allowed.length > 0) return allowed;
  // Without the addresses, which would map the operator's network for a tenant.
  const message = `${target.shown} is not a public address, and the operator has not allowed it (ARREIO_EGRESS_ALLOW).`;
  throw new HttpError("forbidden", message);
}

function guardedPool(origin: URL, guard: Guard, resolve: Resolve): Pool {
  const host = origin.hostname.replace(/^\[|\]$/g, "");
  const port = Number(origin.port) || (origin.protocol === "https:" ? 443 : 80);
  const passing = (addresses: string[]) =>
    passed(guard, { host, port, shown: origin.host }, addresses).map((address) => ({ address, family: isIP(address) }));

  // A socket looks up names only. It connects to the very answers that were checked, so DNS cannot change its mind.
  if (isIP(host)) passing([host]);
  const guardedLookup: LookupFunction = (name, _options, callback) => {
    resolve(name)
      .then(passing)
      .then(
        (addresses) => callback(null, addresses),
        (error) => callback(error, []),
      );
  };

  return new Pool(origin, {
    // undici repeats only the requests that were pipelined behind one that failed.
    pipelining: 1,
    allowH2: false,
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: {
      lookup: guardedLookup,
      timeout: CONNECT_TIMEOUT_MS,
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: ADDRESS_TIMEOUT_MS,
    },
  });
}

async function systemResolve(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}
