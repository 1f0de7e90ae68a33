import type * as api from "@arreio/contract";
import { listing, type PageQuery } from "./listing.ts";
import { type CallOptions, type PostOptions, path, type Transport } from "./transport.ts";

type MemoryQuery = PageQuery & Partial<Pick<api.Memory, "scope" | "status" | "user">>;
type FeedbackQuery = PageQuery & Partial<Pick<api.Feedback, "agent" | "rating" | "runId">>;
type RuleQuery = PageQuery & Partial<Pick<api.Rule, "agent" | "status">>;

export function memories(transport: () => Transport) {
  return {
    /** Company memory is pending until an admin approves it. A duplicate gives the memory that is there. */
    create: (body: api.NewMemory, options?: PostOptions) =>
      transport().json<api.Memory>("POST", "/memories", { ...options, body }),
    list: (query?: MemoryQuery, options?: CallOptions) => listing<api.Memory>(transport(), "/memories", query, options),
    get: (id: string, options?: CallOptions) => transport().json<api.Memory>("GET", path`/memories/${id}`, options),
    /** Company memory becomes pending again. */
    update: (id: string, body: api.MemoryChange, options?: CallOptions) =>
      transport().json<api.Memory>("PATCH", path`/memories/${id}`, { ...options, body }),
    delete: (id: string, options?: CallOptions) => transport().json<void>("DELETE", path`/memories/${id}`, options),
  };
}

export function feedback(transport: () => Transport) {
  return {
    /** With `rule`, it also proposes a rule for the run's agent. */
    create: (runId: string, body: api.NewFeedback, options?: PostOptions) =>
      transport().json<api.Feedback>("POST", path`/runs/${runId}/feedback`, { ...options, body }),
    list: (query?: FeedbackQuery, options?: CallOptions) =>
      listing<api.Feedback>(transport(), "/feedback", query, options),
  };
}

export function rules(transport: () => Transport) {
  return {
    list: (query?: RuleQuery, options?: CallOptions) => listing<api.Rule>(transport(), "/rules", query, options),
    get: (id: string, options?: CallOptions) => transport().json<api.Rule>("GET", path`/rules/${id}`, options),
    /** Proposes a new version. The active one stays in force until that is approved. */
    update: (id: string, body: api.RuleChange, options?: CallOptions) =>
      transport().json<api.Rule>("PATCH", path`/rules/${id}`, { ...options, body }),
    revoke: (id: string, options?: CallOptions) => transport().json<void>("DELETE", path`/rules/${id}`, options),
    /** The rules in force, as part of a config. */
    export: (options?: CallOptions) => transport().json<api.RuleExport>("GET", "/rules/export", options),
  };
}
