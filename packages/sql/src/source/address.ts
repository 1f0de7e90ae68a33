import type { Json } from "@arreio/core";
import { Refused } from "../refused.ts";

const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;
const IGNORED = ["application_name", "channel_binding", "connect_timeout", "pgbouncer"];

export interface Address {
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  sslMode: (typeof SSL_MODES)[number];
  options: string | undefined;
}

/**
 * Reads a tenant's URL. The driver's own reader would let one name a socket, another host or a file on this machine,
 * and would fill its gaps from the operator's environment. A refusal quotes none of it, and follows "connection".
 */
export function parseAddress(text: Json): Address {
  const url = typeof text === "string" && URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^postgres(ql)?:$/.test(url.protocol) || !/^([\w.-]+|\[.+\])$/.test(url.hostname) || !url.username)
    throw new Refused("must be a URL such as postgres://user:password@host:5432/database");

  const { sslmode = "prefer", options, ...others } = Object.fromEntries(url.searchParams);
  if (Object.keys(others).some((key) => !IGNORED.includes(key)))
    throw new Refused("can have no parameters but sslmode and options; a certificate goes in the tool's ca");
  const sslMode = SSL_MODES.find((mode) => mode === sslmode);
  if (!sslMode) throw new Refused(`has an sslmode that is none of ${SSL_MODES.join(", ")}`);

  const [user, password, database] = [url.username, url.password, url.pathname.slice(1)].map(decode);
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || 5432),
    user: user as string,
    password: password as string,
    database: (database || user) as string,
    sslMode,
    options,
  };
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new Refused("has a % that starts no escape; write it as %25");
  }
}
