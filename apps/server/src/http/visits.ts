import { hash } from "node:crypto";
import type { FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import type { Services } from "../services.ts";
import type { Caller } from "./access.ts";

/** A page that polls would otherwise bury the rest of the log. */
const SAME_READ_MS = 5 * 60_000;
const MAX_REMEMBERED_READS = 10_000;

/** A tenant can see all that the operator did in it. Changes to its rules are audited where they are made. */
export function visitAuditor({ store }: Services) {
  const noted = new LRUCache<string, true>({ max: MAX_REMEMBERED_READS, ttl: SAME_READ_MS });

  return async ({ method, url, routeOptions }: FastifyRequest, { tenant, actor }: Caller): Promise<void> => {
    const { access } = routeOptions.config;
    if (method !== "GET" && access !== "member" && access !== "anyone") return;
    const read = method === "GET" && hash("sha256", JSON.stringify([tenant.uid, actor, url]));
    if (read && noted.has(read)) return;
    await store.admin(tenant, actor).note("operator.request", `${method} ${url.split("?")[0]}`);
    if (read) noted.set(read, true);
  };
}
