import type { Arrival, Pass } from "../live/turnstile.ts";
import type { Services } from "../services.ts";
import type { Caller } from "./access.ts";

const EXEMPT: Pass = { hasWaited: false, leave() {} };

/** Waits for a caller's turn. The operator has no need to, and so can reach a tenant that floods. */
export async function admit(
  { turnstile }: Services,
  { tenant, actor, credential }: Caller,
  abandoned?: Arrival["abandoned"],
): Promise<Pass> {
  return credential === "operator" ? EXEMPT : turnstile.enter({ tenant: tenant.uid, sender: actor, abandoned });
}
