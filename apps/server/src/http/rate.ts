import { Refusal } from "@arreio/runtime";
import type { FastifyReply } from "fastify";

/** The answer to a user who must wait, for having `done` too much. */
export function rateRefusal(reply: FastifyReply, waitMs: number, done: string): Refusal {
  reply.header("retry-after", Math.max(1, Math.ceil(waitMs / 1000)));
  return new Refusal(429, "rate_limited", `This user has ${done} in the last minute.`);
}
