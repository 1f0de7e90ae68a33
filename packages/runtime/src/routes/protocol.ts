import type { Problem } from "@arreio/contract";
import type { Chat } from "../ports/chat.ts";
import type { TenantAccess } from "../ports/tenant.ts";
import type { Route } from "./route.ts";

/** A route under /v1 that speaks another protocol than the API's own. To refuse, `handle` throws a `Refusal`. */
export interface ProtocolRoute<Params = unknown, Body = unknown>
  extends Pick<Route<Params, unknown, Body>, "method" | "path" | "summary" | "description" | "params" | "body"> {
  /** `anyone` also lets in a service key that names no user. */
  access: "member" | "anyone";
  /** A refusal as the protocol's clients read it, if that is not a problem document. */
  errorBody?(problem: Problem): object;
  handle(request: ProtocolRequest<Params, Body>): Promise<ProtocolAnswer>;
}

export interface ProtocolRequest<Params = unknown, Body = unknown> {
  params: Params;
  body: Body;
  headers: Record<string, string | undefined>;
  tenant: TenantAccess;
  chat: Chat;
  /** The server's own. */
  version: string;
  /** Fires when the client goes away. */
  signal: AbortSignal;
  /** An error as a client may see it. One that is the server's fault is logged. */
  problemFor(error: unknown): Problem;
}

export interface ProtocolAnswer {
  status?: number;
  headers?: Record<string, string>;
  json?: unknown;
  /** Whole frames of an event stream. The next is pulled only when the client has taken the last. */
  frames?: AsyncIterable<string>;
}

/** Types a route's handler by its schemas. */
export function protocolRoute<Params, Body>(definition: ProtocolRoute<Params, Body>): ProtocolRoute {
  return definition;
}
