import type { RouteRequest } from "@arreio/runtime";
import type { Services } from "../services.ts";
import { type Caller, userRequired } from "./access.ts";
import { RateLimited } from "./rate.ts";

/** Makes reads outside any run, with a user's rights and at that user's rate. */
export function readerFor(
  { readLimit, runtime }: Services,
  { tenant, user }: Pick<Caller, "tenant" | "user">,
  signal: AbortSignal,
): RouteRequest<unknown, unknown, unknown>["read"] {
  return async ({ id, agent }, tool, input) => {
    if (!user) throw userRequired();
    const waitMs = await readLimit(tenant, user.id);
    if (waitMs !== undefined) throw new RateLimited(waitMs, "made too many queries");
    return runtime.read({ tenant, id }, { user: user.id, agent, tool, input }, signal);
  };
}
