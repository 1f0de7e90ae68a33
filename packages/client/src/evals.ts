import type * as api from "@arreio/contract";
import { type Listing, listing, type PageQuery } from "./listing.ts";
import { type CallOptions, type PostOptions, path, type Transport } from "./transport.ts";

const DEFAULT_CONCURRENCY = 4;

export interface FinishOptions extends CallOptions {
  /** How many trials run at once. */
  concurrency?: number;
  onTrial?(progress: api.Advanced): void;
}

export function evals(transport: () => Transport) {
  const get = (id: string, options?: CallOptions) => transport().json<api.Eval>("GET", path`/evals/${id}`, options);
  const advance = (id: string, options?: CallOptions) =>
    transport().json<api.Advanced>("POST", path`/evals/${id}/advance`, options);
  return {
    create: (body: api.NewEval, options?: PostOptions) =>
      transport().json<api.Eval>("POST", "/evals", { ...options, body }),
    get,
    advance,
    /** Runs the trials that are left, and gives the results. After a failure it can be called again. */
    async finish(id: string, { concurrency = DEFAULT_CONCURRENCY, onTrial, signal }: FinishOptions = {}) {
      const failures: unknown[] = [];
      async function work(): Promise<void> {
        try {
          while (failures.length === 0) {
            const step = await advance(id, { signal });
            if (!step.trial) return;
            onTrial?.(step);
          }
        } catch (error) {
          failures.push(error);
        }
      }
      // Trials cost money, so none is left running behind a rejection.
      await Promise.all(Array.from({ length: concurrency }, work));
      if (failures.length > 0) throw failures[0];
      return get(id, { signal });
    },
    list: (query?: PageQuery, options?: CallOptions): Listing<api.EvalHead> =>
      listing(transport(), "/evals", query, options),
    trials: (id: string, query?: PageQuery, options?: CallOptions): Listing<api.Trial> =>
      listing(transport(), path`/evals/${id}/trials`, query, options),
    delete: (id: string, options?: CallOptions) => transport().json<void>("DELETE", path`/evals/${id}`, options),
    /** A recorded run as a case. */
    caseOf: (runId: string, options?: CallOptions) =>
      transport().json<api.EvalCase>("GET", path`/runs/${runId}/case`, options),
  };
}
