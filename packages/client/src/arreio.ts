import type * as api from "@arreio/contract";
import { artifacts } from "./artifacts.ts";
import { connections } from "./connections.ts";
import { deliveries } from "./deliveries.ts";
import { type ApplyOptions, documentRequest } from "./documents.ts";
import { evals } from "./evals.ts";
import { files } from "./files.ts";
import { bases, operator, tenants } from "./fleet.ts";
import { knowledge } from "./knowledge.ts";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import { feedback, memories, rules } from "./memory.ts";
import { ArreioSocket, type SocketOptions } from "./socket.ts";
import { overSse } from "./sse.ts";
import type { FollowOptions, StreamOptions } from "./stream.ts";
import { createTicket } from "./tickets.ts";
import { type ArreioOptions, type CallOptions, type PostOptions, path, Transport } from "./transport.ts";
import { usage } from "./usage.ts";

type SessionQuery = PageQuery & {
  agent?: string;
  user?: string;
  externalId?: string;
  metadata?: Record<string, string>;
  text?: string;
  status?: api.Session["status"];
};
type RunQuery = PageQuery & api.RunFilter;
type ApprovalQuery = PageQuery & Partial<Pick<api.Approval, "status" | "kind" | "sessionId">>;

export class Arreio {
  readonly #options: ArreioOptions;
  /** Groups of methods are given a function for it, since fields are set before the constructor runs. */
  readonly #transport: Transport;

  constructor(options: ArreioOptions) {
    this.#options = options;
    this.#transport = new Transport(options);
  }

  /** A client that acts as this user, with that user's rights and no more. */
  as(user: string): Arreio {
    // A missing id must not quietly leave the key's own rights in place.
    if (!user) throw new TypeError("as() needs a user's id.");
    return new Arreio({ ...this.#options, user });
  }

  /** With the operator's key: a client that acts as this tenant's admin, and is audited there. */
  in(tenant: string): Arreio {
    if (!tenant) throw new TypeError("in() needs a tenant's id.");
    return new Arreio({ ...this.#options, tenant });
  }

  /** One WebSocket for many sessions. Close it when you are done. */
  socket(options?: SocketOptions): ArreioSocket {
    return new ArreioSocket(this.#transport, options);
  }

  /** Who this client is, and in which tenant. */
  me(options?: CallOptions): Promise<api.Me> {
    return this.#get("/me", options);
  }

  /** These three take the operator's key. */
  readonly tenants = tenants(() => this.#transport);
  readonly bases = bases(() => this.#transport);
  readonly operator = operator(() => this.#transport);

  readonly keys = {
    create: (body: api.NewKey, options?: PostOptions) => this.#send<api.CreatedKey>("POST", "/keys", body, options),
    list: (query?: PageQuery, options?: CallOptions) => this.#list<api.Key>("/keys", query, options),
    revoke: (id: string, options?: CallOptions) => this.#delete(path`/keys/${id}`, options),
  };

  readonly tokens = {
    create: (body: api.NewToken, options?: PostOptions) => this.#send<api.Token>("POST", "/tokens", body, options),
  };

  readonly tickets = {
    /** An address that needs no header, for a browser's own `EventSource` or `WebSocket`. */
    create: (body: api.NewTicket = {}, options?: CallOptions) => createTicket(this.#transport, body, options),
  };

  readonly config = {
    /** Takes a document, or the text of one in YAML or JSON. With `ifVersion`, it fails unless that is the present one. */
    apply: (body: object | string, options?: ApplyOptions) =>
      this.#transport.json<api.AppliedConfig>("PUT", "/config", documentRequest(body, options)),
    /** Fails as `apply` would, and changes nothing. */
    check: (body: object | string, options?: CallOptions) =>
      this.#transport.json<void>("POST", "/config/check", documentRequest(body, options)),
    get: (options?: CallOptions) => this.#get<api.Config>("/config", options),
    versions: (query?: PageQuery, options?: CallOptions) =>
      this.#list<api.ConfigVersion>("/config/versions", query, options),
    version: (version: number, options?: CallOptions) =>
      this.#get<api.Config>(path`/config/versions/${version}`, options),
    /** Every action that the present config, or a version, can cause. */
    map: (query?: { version?: number }, options?: CallOptions) =>
      this.#transport.json<api.ActionMap>("GET", "/config/map", { ...options, query }),
  };

  readonly secrets = {
    set: (name: string, value: string, options?: CallOptions) =>
      this.#send<void>("PUT", path`/secrets/${name}`, { value }, options),
    list: (query?: PageQuery, options?: CallOptions) => this.#list<api.Secret>("/secrets", query, options),
    delete: (name: string, options?: CallOptions) => this.#delete(path`/secrets/${name}`, options),
  };

  readonly flags = {
    set: (name: string, body: api.FlagChange, options?: CallOptions) =>
      this.#send<api.Flag>("PUT", path`/flags/${name}`, body, options),
    list: (query?: PageQuery, options?: CallOptions) => this.#list<api.Flag>("/flags", query, options),
    /** Drops the override, which leaves the config's default. */
    delete: (name: string, options?: CallOptions) => this.#delete(path`/flags/${name}`, options),
  };

  readonly users = {
    set: (id: string, body: api.UserChange, options?: CallOptions) =>
      this.#send<api.User>("PUT", path`/users/${id}`, body, options),
    get: (id: string, options?: CallOptions) => this.#get<api.User>(path`/users/${id}`, options),
    list: (query?: PageQuery & { prefix?: string }, options?: CallOptions) =>
      this.#list<api.User>("/users", query, options),
    export: (id: string, options?: CallOptions) => this.#get<api.UserExport>(path`/users/${id}/export`, options),
    /** Stops the user's runs, and deletes all that is theirs. */
    erase: (id: string, options?: CallOptions) =>
      this.#transport.json<api.ErasureReceipt>("DELETE", path`/users/${id}`, options),
  };

  /** Users' own tokens, for all of their runs. They are never read back. */
  readonly credentials = {
    set: (user: string, name: string, body: api.NewCredential, options?: CallOptions) =>
      this.#send<void>("PUT", path`/users/${user}/credentials/${name}`, body, options),
    list: (user: string, query?: PageQuery, options?: CallOptions) =>
      this.#list<api.Credential>(path`/users/${user}/credentials`, query, options),
    delete: (user: string, name: string, options?: CallOptions) =>
      this.#delete(path`/users/${user}/credentials/${name}`, options),
  };

  readonly effects = {
    list: (query?: PageQuery & { tool?: string }, options?: CallOptions) =>
      this.#list<api.Effect>("/effects", query, options),
  };

  readonly audit = {
    list: (query?: PageQuery & { action?: string }, options?: CallOptions) =>
      this.#list<api.AuditEntry>("/audit", query, options),
  };

  readonly agents = {
    /** Those that the caller may talk to. */
    list: (options?: CallOptions) => this.#list<api.Agent>("/agents", undefined, options),
  };

  readonly sessions = {
    create: (body: api.NewSession, options?: PostOptions) =>
      this.#send<api.Session>("POST", "/sessions", body, options),
    list: (query?: SessionQuery, options?: CallOptions) => this.#list<api.Session>("/sessions", query, options),
    get: (id: string, options?: CallOptions) => this.#get<api.Session>(path`/sessions/${id}`, options),
    delete: (id: string, options?: CallOptions) => this.#delete(path`/sessions/${id}`, options),
    /** Opens a copy of the session, as it stood after one of its runs. */
    fork: (id: string, body: api.NewFork, options?: PostOptions) =>
      this.#send<api.Session>("POST", path`/sessions/${id}/fork`, body, options),
    /** Tells the user something, with no run. */
    say: (id: string, body: api.NewMessage, options?: PostOptions) =>
      this.#send<api.Message>("POST", path`/sessions/${id}/messages`, body, options),
    takeOver: (id: string, options?: CallOptions) =>
      this.#send<api.Session>("POST", path`/sessions/${id}/takeover`, {}, options),
    handBack: (id: string, body: api.Handback = {}, options?: CallOptions) =>
      this.#send<api.Session>("POST", path`/sessions/${id}/handback`, body, options),
    close: (id: string, body: api.Closing = {}, options?: CallOptions) =>
      this.#send<api.Session>("POST", path`/sessions/${id}/close`, body, options),
    messages: (id: string, query?: PageQuery, options?: CallOptions) =>
      this.#list<api.Message>(path`/sessions/${id}/messages`, query, options),
    runs: (id: string, query?: PageQuery, options?: CallOptions) =>
      this.#list<api.Run>(path`/sessions/${id}/runs`, query, options),
    events: (id: string, query?: PageQuery, options?: CallOptions) =>
      this.#list<api.ListedEvent>(path`/sessions/${id}/events`, query, options),
    tools: (id: string, options?: CallOptions) => this.#get<api.SessionTools>(path`/sessions/${id}/tools`, options),
    /** The events of all of the session's runs, until you stop reading. */
    follow: (id: string, options?: FollowOptions) => overSse(this.#transport, { sessionId: id }, options),
  };

  readonly runs = {
    /** Resolves when the run ends or starts to wait, or with `background: true`, at once. */
    create: (sessionId: string, body: api.NewRun, options?: PostOptions) =>
      this.#send<api.Run>("POST", path`/sessions/${sessionId}/runs`, body, options),
    /**
     * Sends the message when iterated, and gives the events that follow it until its run ends, or waits for
     * anything but `tools`. The run is an earlier one if the message steers it, or answers its question.
     */
    stream: (sessionId: string, body: Omit<api.NewRun, "background">, options?: StreamOptions) =>
      overSse(this.#transport, { sessionId, start: body }, options),
    /** The run's events, through any waits, until it ends. */
    follow: (id: string, options?: FollowOptions) => overSse(this.#transport, { runId: id }, options),
    list: (query?: RunQuery, options?: CallOptions) => this.#list<api.Run>("/runs", query, options),
    get: (id: string, options?: CallOptions) => this.#get<api.Run>(path`/runs/${id}`, options),
    events: (id: string, query?: PageQuery, options?: CallOptions) =>
      this.#list<api.ListedEvent>(path`/runs/${id}/events`, query, options),
    trace: (id: string, options?: CallOptions) => this.#get<api.Trace>(path`/runs/${id}/trace`, options),
    /** The request that the model saw at a step, rebuilt from the journal. */
    request: (id: string, step: number, query?: { attempt?: number }, options?: CallOptions) =>
      this.#transport.json<api.StepRequest>("GET", path`/runs/${id}/steps/${step}/request`, { ...options, query }),
    /** Gives a call of a client tool its result. A stream's `tools` do this for you. */
    report: (id: string, body: api.CallResult, options?: PostOptions) =>
      this.#send<void>("POST", path`/runs/${id}/results`, body, options),
    /** Ask before you make a client tool's call yourself. It is refused if another client has one with an effect. */
    claim: (id: string, body: api.CallClaim, options?: PostOptions) =>
      this.#send<void>("POST", path`/runs/${id}/claims`, body, options),
    /** Gives a run fresh tokens of its user's. If it waits for one, it goes on. */
    renew: (id: string, credentials: api.RunCredentials, options?: CallOptions) =>
      this.#send<void>("POST", path`/runs/${id}/credentials`, { credentials }, options),
    cancel: (id: string, options?: PostOptions) =>
      this.#transport.json<api.Run>("POST", path`/runs/${id}/cancel`, options),
    /** Undoes what an ended run did, in a new run. Resolves with that one, as `create` does. */
    undo: (id: string, body: api.NewUndo = {}, options?: PostOptions) =>
      this.#send<api.Run>("POST", path`/runs/${id}/undo`, body, options),
  };

  /** One page of a replay. Pass its `nextCursor` as `cursor` for the next. */
  replay(body: api.NewReplay = {}, options?: CallOptions): Promise<api.Replay> {
    return this.#send("POST", "/replay", body, options);
  }

  readonly evals = evals(() => this.#transport);
  readonly usage = usage(() => this.#transport);
  readonly artifacts = artifacts(() => this.#transport);
  readonly files = files(() => this.#transport);
  readonly connections = connections(() => this.#transport);
  readonly deliveries = deliveries(() => this.#transport);

  readonly approvals = {
    /** Those that the caller may decide, newest first. */
    list: (query?: ApprovalQuery, options?: CallOptions) => this.#list<api.Approval>("/approvals", query, options),
    get: (id: string, options?: CallOptions) => this.#get<api.Approval>(path`/approvals/${id}`, options),
    /** Takes `approved` for every kind but `outcome`, which takes `happened`. The first decision wins. */
    decide: (id: string, body: api.Decision, options?: PostOptions) =>
      this.#send<api.Approval>("POST", path`/approvals/${id}/decision`, body, options),
  };

  readonly knowledge = knowledge(() => this.#transport);
  readonly memories = memories(() => this.#transport);
  readonly feedback = feedback(() => this.#transport);
  readonly rules = rules(() => this.#transport);

  readonly signals = {
    /** Wakes the run that has waited longest for this signal. If none waits, it is kept for the next. */
    send: (body: api.NewSignal, options?: PostOptions) =>
      this.#send<api.SignalReceipt>("POST", "/signals", body, options),
  };

  #get<Result>(route: string, options?: CallOptions): Promise<Result> {
    return this.#transport.json("GET", route, options);
  }

  #delete(route: string, options?: CallOptions): Promise<void> {
    return this.#transport.json("DELETE", route, options);
  }

  #send<Result>(method: string, route: string, body: object, options?: PostOptions): Promise<Result> {
    return this.#transport.json(method, route, { ...options, body });
  }

  #list<Item>(route: string, query?: PageQuery, options?: CallOptions): Listing<Item> {
    return listing(this.#transport, route, query, options);
  }
}
