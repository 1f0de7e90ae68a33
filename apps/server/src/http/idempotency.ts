import { canonicalJson, digest } from "@arreio/core";
import { invalidField, type Receipt, Repeated } from "@arreio/runtime";
import type { FastifyRequest } from "fastify";
import { type Caller, header } from "./access.ts";

const MAX_KEY_CHARS = 255;

export function idempotencyKey(request: FastifyRequest): string | undefined {
  const key = header(request, "idempotency-key");
  if (key === undefined || (key.length > 0 && key.length <= MAX_KEY_CHARS)) return key;
  throw invalidField("Idempotency-Key", `must be 1 to ${MAX_KEY_CHARS} characters`);
}

/** Runs a write that makes `result`, and returns it; or for a repeat, the first one's. `write` must commit the receipt. */
export type Once = (result: string, write: (receipt: Receipt | undefined) => Promise<unknown>) => Promise<string>;

/** By the request's `Idempotency-Key`, which holds for one path. `body` is what a repeat must match. */
export function onceFor(request: FastifyRequest, body: () => unknown = () => request.body): Once {
  const scope = [request.routeOptions.url, request.params];
  return (result, write) => oncePer(request.caller, scope, idempotencyKey(request), body)(result, write);
}

/** A key is its user's own, and holds within `scope`. With no key, nothing counts as a repeat. */
export function oncePer(
  caller: Caller | undefined,
  scope: unknown[],
  key: string | undefined,
  body: () => unknown,
): Once {
  const owner = caller?.user ? `user:${caller.user.id}` : caller?.actor;
  return async (result, write) => {
    const receipt =
      key === undefined
        ? undefined
        : {
            key: digest(JSON.stringify([owner, ...scope, key])),
            requestHash: digest(canonicalJson(body() ?? null)),
            result,
            user: caller?.user?.id,
          };
    try {
      await write(receipt);
      return result;
    } catch (error) {
      if (error instanceof Repeated) return error.result;
      throw error;
    }
  };
}
