import { digest } from "@arreio/core";
import type { TenantRef } from "@arreio/runtime";
import type { Redis } from "ioredis";
import { RateLimiterMemory, RateLimiterRedis, RateLimiterRes } from "rate-limiter-flexible";

/** Counts a request. Resolves to how long the user must wait, if that was one too many. */
export type RateLimit = (tenant: TenantRef, user: string) => Promise<number | undefined>;

/** While Redis is away, each process counts by itself. */
export function createRateLimit(name: string, perMinute: number, redis?: Redis): RateLimit {
  if (perMinute === 0) return async () => undefined;
  const options = { points: perMinute, duration: 60, keyPrefix: `arreio:${name}` };
  const local = new RateLimiterMemory(options);
  const limiter = redis ? new RateLimiterRedis({ ...options, storeClient: redis, insuranceLimiter: local }) : local;

  return (tenant, user) =>
    limiter.consume(digest(`${tenant.uid}/${user}`)).then(
      () => undefined,
      (refusal) => {
        if (refusal instanceof RateLimiterRes) return refusal.msBeforeNext;
        throw refusal;
      },
    );
}
