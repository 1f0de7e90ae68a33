import type {
  Awaited,
  CallStatus,
  Config,
  ConfigDocument,
  ConfigProblem,
  Json,
  JsonObject,
  Member,
  SearchRung,
  SessionFile,
  StopReason,
  Tool,
  ToolOffer,
  ToolSpec,
  ToolSpecSchema,
  User,
  Value,
} from "@arreio/core";
import type { z } from "zod";
import type { Http } from "./ports/http.ts";
import type { Logger } from "./ports/log.ts";
import type { TenantAccess } from "./ports/tenant.ts";

/** A call that the gate has passed. */
export interface ToolCall<Spec extends ToolSpec = ToolSpec> {
  /** The same on every attempt, and so the call's idempotency key. */
  id: string;
  spec: Spec & Pick<Tool, "name" | "member">;
  /** The model's arguments and the bound ones. */
  input: JsonObject;
  vars: JsonObject;
  /** Where the target can post the result later, if the tool has a `callback`. */
  callbackUrl?: string;
  /** The W3C trace context for the target, if the run is part of a trace. */
  traceparent?: string;
  /** Gives a config value's literal, secret or computed value. Throws if it has none. */
  resolve(value: Value): Json;
  /** Fires on the tool's timeout, and when the run stops. */
  signal: AbortSignal;
  http: Http;
  /** Its `config` is the present one. */
  tenant: TenantAccess;
  run: RunAccess;
}

/** What a tool may know of the run that calls it. */
export interface RunAccess {
  id: string;
  sessionId: string;
  traceId: string;
  agent: string;
  user: User;
  /** The config that the run started with. A call must pass the rules of this one and of the present one. */
  pinned: Config;
  /** What this call may try next, cheapest first, if it is a search and comes out weak. */
  rungs: SearchRung[];
  /** How much of this call's result the model will read. A tool that retrieves should fetch no more. */
  resultTokens: number;
  /** The run's tools that the user still has a right to. */
  tools(): ToolOffer[];
  /** The whole of an earlier result in the session. */
  result(handle: string): Promise<Json | undefined>;
  /** The latest files that came with the session's messages, oldest first. */
  files: readonly SessionFile[];
  /** Those of `tools` that `read` can call. */
  reads(): ToolOffer[];
  /** Calls one of the run's reads, through the gate, and journals that. Only for a tool that has an effect. */
  read(tool: string, input: JsonObject): Promise<Reading>;
}

/** What came of a read that no model asked for. Its result is whole. */
export type Reading = { status: Extract<CallStatus, "ok" | "error" | "denied">; result: Json };

export type ToolOutcome =
  /** `load`: tools that the model is to be shown from now on. `weak`: a search found nothing good at first, and fired
   * these of its rungs. `costUsd`: what the tool's own models cost. */
  | { type: "ok"; result: Json; stop?: StopReason; load?: string[]; weak?: SearchRung[]; costUsd?: number }
  /** The target refused, or was never reached. With `retry` the same call may succeed later; `unsent`, it never left.
   * `missing`: the target says that it has no such thing. `forbidden`: the address guard refused it.
   * `unauthorized`: the target did not accept who was asking. `settled`: this also answers for earlier attempts that were lost. */
  | {
      type: "error";
      result: Json;
      retry?: { afterMs?: number; unsent?: true };
      missing?: true;
      forbidden?: true;
      unauthorized?: true;
      settled?: true;
    }
  /** The result will come later, or the call ends after `timeoutMs`. The run holds nothing meanwhile. */
  | { type: "wait"; for: Awaited; timeoutMs: number }
  /** The request may have reached the target, and no verdict came back. `cause` is a clause with no full stop. */
  | { type: "lost"; cause: string };

/** A group's server is asked what it offers one user. */
export type Inquiry<Spec extends ToolSpec = ToolSpec> = Pick<
  ToolCall<Spec>,
  "spec" | "vars" | "resolve" | "signal" | "http" | "tenant"
> & { user: User };

export type Listing =
  | { type: "listed"; members: Omit<Member, "group">[] }
  /** It lists nothing until the user has consented. The run gets the group itself as a tool, to ask for that. */
  | { type: "consent" }
  /** `isDown`: for every user. `forbidden`: the address guard refused it. */
  | { type: "failed"; cause: string; isDown?: true; forbidden?: true };

/** What a server gives a type of tool when it starts. */
export interface ToolHost<Settings = unknown> {
  settings: Settings;
  dataDir: string;
  log: Logger;
  /** With no address guard. Only for addresses that the operator gave. */
  operatorHttp: Http;
}

/** A type of tool at work in one server. Whatever it keeps open, it opens at first use. */
export interface ToolRunner<Spec extends ToolSpec = ToolSpec> {
  /** One attempt. Throwing counts as `lost`, since nothing is then known. */
  run(call: ToolCall<Spec>): Promise<ToolOutcome>;
  /** For a type whose tools are groups. */
  list?(inquiry: Inquiry<Spec>): Promise<Listing>;
  /** What a tool asks for that this server's operator has not provided. Paths start at the tool. */
  lacks?(spec: Spec): Iterable<ConfigProblem>;
  close?(): Promise<void>;
}

export interface ToolType<Spec extends ToolSpec = ToolSpec, Settings = unknown> {
  type: string;
  schema: ToolSpecSchema;
  /** Faults that the schema cannot see. Paths start at the tool. */
  problems?(spec: Spec, document: ConfigDocument): Iterable<ConfigProblem>;
  /** Reads the operator's settings from the environment. One that is empty is left out. */
  settings?: z.ZodType<Settings>;
  /** It writes nothing, and reaches only the tenant's own tables and providers. So an eval may really run it. */
  contained?: true;
  /** Left out for a type that the harness carries out itself. */
  start?(host: ToolHost<Settings>): ToolRunner<Spec>;
}

/** A tool that every tenant has. An agent gets it only by naming it. */
export interface BuiltIn
  extends Pick<ToolSpec, "description" | "effect" | "input">,
    Partial<Pick<ToolSpec, "idempotent" | "resultTokens">>,
    Pick<ToolType, "contained"> {
  run(call: ToolCall): Promise<ToolOutcome>;
}
