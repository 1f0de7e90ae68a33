import type { Config, JsonObject, User } from "@arreio/core";
import type { z } from "zod";
import type { Http } from "../ports/http.ts";
import type { Receipt } from "../ports/journal.ts";
import type { Past, Stage } from "../ports/past.ts";
import type { TenantAccess, Transfer } from "../ports/tenant.ts";
import type { Reading } from "../tool.ts";

export interface RouteCaller {
  /** As the audit log names it. */
  actor: string;
  /** The user it acts as, with that user's rights and no more. */
  user?: User;
  isAdmin: boolean;
  /** The one agent that a token is limited to. */
  agent?: string;
}

export interface RunFacts {
  id: string;
  sessionId: string;
  user: string;
  agent: string;
  status: string;
}

/** A request that was authenticated, let in and parsed. */
export interface RouteRequest<Params, Query, Body> {
  params: Params;
  query: Query;
  body: Body;
  caller: RouteCaller;
  tenant: TenantAccess;
  /** Fires when the client goes away. */
  signal: AbortSignal;
  /**
   * Runs a write that makes `result`, and returns it; or, for a repeated `Idempotency-Key`, returns the first request's.
   * `write` must commit the receipt with its change.
   */
  once(result: string, write: (receipt: Receipt | undefined) => Promise<unknown>): Promise<string>;
  /** Refuses with 404 unless the run is the caller's own, or the caller is an admin. */
  ownedRun(id: string): Promise<RunFacts>;
  /**
   * Calls a read through the gate, with the rights of the caller's user. `session` is what conditions see as that.
   * Refuses with 403 for a caller with no user, and 429 past the user's rate.
   */
  read(session: { id: string; agent: string }, tool: string, input: JsonObject): Promise<Reading>;
  /** These two reach all of the tenant, and refuse with 403 unless the caller is an admin. */
  past(): Past;
  stage(config: Config): Stage;
}

/** A capability's route, under /v1. To refuse, `handle` throws a `Refusal`. */
export interface Route<Params = unknown, Query = unknown, Body = unknown, Answer = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  /** A `member` is an admin or any user. Such a route checks for itself what belongs to whom. */
  access: "admin" | "member";
  tag: string;
  summary: string;
  description?: string;
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** 200 if left out, or 204 for a route with no `response`. */
  status?: number;
  response?: z.ZodType<Answer>;
  /** Set by `uploadRoute` and `downloadRoute`. */
  transfer?: { type: "upload"; maxBytes: number } | { type: "download" };
  handle(request: RouteRequest<Params, Query, Body>): Promise<NoInfer<Answer>>;
}

/** Its body is a multipart form, with a file of at most `maxBytes` in the field `file`. */
export type UploadRoute<Answer = unknown> = Omit<Route<unknown, unknown, Transfer, Answer>, "body"> & {
  maxBytes: number;
};

/** It answers with a file, which browsers save and never show. */
export type DownloadRoute<Params = unknown> = Omit<Route<Params, unknown, unknown, Transfer>, "body" | "response">;

/**
 * What a browser opens with no credential, at /v1/pages/{tenant} and its `path`. Whatever it needs to trust must be in
 * its address, sealed.
 */
export interface PageRoute<Params = unknown, Query = unknown, Body = unknown> {
  method: "GET" | "POST";
  path: string;
  tag: string;
  summary: string;
  description?: string;
  params?: z.ZodObject & z.ZodType<Params>;
  query?: z.ZodType<Query>;
  /** With this, the body is JSON. Without, it is ignored. */
  body?: z.ZodType<Body>;
  handle(request: PageVisit<Params, Query, Body>): Promise<WebPage>;
}

export interface PageVisit<Params, Query, Body = unknown>
  extends Pick<RouteRequest<Params, Query, Body>, "params" | "query" | "body"> {
  headers: Record<string, string | string[] | undefined>;
  tenant: TenantAccess;
  http: Http;
  signal: AbortSignal;
  /** The user whom the address was sealed for, as they are now, and reads with their rights. */
  actAs(user: string): Promise<{ user: User; read: RouteRequest<Params, Query, Body>["read"] }>;
}

/** Unless its `headers` say otherwise, it is HTML that may load nothing, run nothing, and is not kept or framed. */
export interface WebPage {
  status?: number;
  headers?: Record<string, string>;
  body?: string;
}

export function pageRoute<Params, Query, Body>(definition: PageRoute<Params, Query, Body>): PageRoute {
  return definition;
}

export function uploadRoute<Answer>({ maxBytes, ...definition }: UploadRoute<Answer>): Route {
  return { ...definition, transfer: { type: "upload", maxBytes } };
}

export function downloadRoute<Params>(definition: DownloadRoute<Params>): Route {
  return { ...definition, transfer: { type: "download" } };
}

/** Types a route's handler by its schemas. */
export function route<Params, Query, Body, Answer = void>(definition: Route<Params, Query, Body, Answer>): Route {
  return definition;
}
