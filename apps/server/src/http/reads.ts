import type { RouteRequest, TenantRef } from "@arreio/runtime";
import { RateLimited } from "../live/rate-limited.ts";
import type { Services } from "../services.ts";
import { type Caller, userRequired } from "./access.ts";

/** Makes reads outside any run, with a user's rights and at that user's rate. */
export function readerFor(
  services: Services,
  { tenant, user }: Pick<Caller, "tenant" | "user">,
  signal: AbortSignal,
): RouteRequest<unknown, unknown, unknown>["read"] {
  return async ({ id, agent }, tool, input) => {
    if (!user) throw userRequired();
    await countRead(services, tenant, user.id);
    return services.runtime.read({ tenant, id }, { user: user.id, agent, tool, input }, signal);
  };
}

/** Refuses one that is past the user's rate. */
export async function countRead({ readLimit }: Services, tenant: TenantRef, user: string): Promise<void> {
  const waitMs = await readLimit(tenant, user);
  if (waitMs !== undefined) throw new RateLimited(waitMs, "This user has made too many queries in the last minute.");
}
