import { STATUS_CODES } from "node:http";
import { MAX_BODY_BYTES, type Problem } from "@arreio/contract";
import {
  AlreadySettled,
  Busy,
  Gone,
  invalid,
  MAX_OPEN_RUNS,
  NotAwaited,
  notFound,
  Refusal,
  RunEnded,
  SessionClosed,
  TooManyRuns,
  Unavailable,
} from "@arreio/runtime";
import {
  BadArchive,
  ExternalIdTaken,
  IdentityTaken,
  IdTaken,
  KeyReused,
  NotAtRest,
  VersionMismatch,
} from "@arreio/store";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { InvalidConfig } from "../config/document.ts";
import { RateLimited } from "../live/rate-limited.ts";
import { TenantSuspended, TenantUnavailable } from "../tenants/directory.ts";

export function sendProblem(error: Error, request: FastifyRequest, reply: FastifyReply): void {
  const problem = problemFor(error, request);
  if (problem.status === 401) reply.header("www-authenticate", "Bearer");
  if (error instanceof RateLimited) reply.header("retry-after", error.seconds);
  const body = request.routeOptions.config?.errorBody?.(problem);
  reply
    .code(problem.status)
    .type(body ? "application/json" : "application/problem+json")
    .send(JSON.stringify(body ?? problem));
}

/** Logs what is the server's own fault, and tells the client nothing of it. */
export function problemFor(error: Error, request: FastifyRequest): Problem {
  const { status, code, message, errors } = refusalFor(error, request);
  if (status === 500) request.log.error({ err: error, route: request.routeOptions.url }, "A request failed.");
  return { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, code, detail: message, errors };
}

function refusalFor(error: Error, request: FastifyRequest): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof InvalidConfig) return invalid(error.problems, "invalid_config");
  if (error instanceof Gone) return notFound("session or tenant");
  if (error instanceof IdTaken) return new Refusal(409, "id_taken", "A tenant or another schema already has this id.");
  if (error instanceof TenantUnavailable) return new Refusal(503, "tenant_unavailable", error.message);
  if (error instanceof TenantSuspended) return new Refusal(403, "tenant_suspended", "This tenant is suspended.");
  if (error instanceof NotAtRest) return new Refusal(409, "tenant_not_at_rest", error.message);
  if (error instanceof BadArchive)
    return new Refusal(422, "invalid_archive", `The archive was not imported. ${error.message}`);
  if (error instanceof RunEnded) return new Refusal(409, "run_ended", "This run has ended.");
  if (error instanceof Busy) return new Refusal(409, "session_busy", "This session is working on another message.");
  if (error instanceof SessionClosed)
    return new Refusal(409, "session_closed", "This session is closed. Open a new one.");
  if (error instanceof AlreadySettled) {
    return new Refusal(409, "already_settled", "This approval was decided, was withdrawn or has expired.");
  }
  if (error instanceof NotAwaited) {
    return new Refusal(409, "already_settled", "No run waits for this call: it has its result, or its time is up.");
  }
  if (error instanceof ExternalIdTaken) {
    return new Refusal(409, "external_id_taken", "This user has another session under that externalId.");
  }
  if (error instanceof IdentityTaken) {
    return new Refusal(409, "identity_taken", `Another user has this identity on the channel ${error.message}.`);
  }
  if (error instanceof VersionMismatch) {
    return new Refusal(412, "version_mismatch", "The config has changed since the version in If-Match.");
  }
  if (error instanceof KeyReused) {
    return new Refusal(422, "idempotency_key_reused", "This Idempotency-Key was already used with another body.");
  }
  if (error instanceof TooManyRuns) {
    return new Refusal(429, "too_many_runs", `A session can have at most ${MAX_OPEN_RUNS} runs that have not ended.`);
  }
  if (error instanceof Unavailable) {
    return new Refusal(503, "unavailable", "The database is unavailable. Try again, with the same Idempotency-Key.");
  }

  const { statusCode = 500 } = error as FastifyError;
  if (statusCode === 413) {
    const limit = request.routeOptions.bodyLimit ?? MAX_BODY_BYTES;
    return new Refusal(413, "body_too_large", `The body is larger than the limit of ${limit} bytes.`);
  }
  if (statusCode === 415) {
    return new Refusal(415, "unsupported_media_type", "Send the body with Content-Type: application/json.");
  }
  if (statusCode < 500) return new Refusal(statusCode, "bad_request", error.message);
  return new Refusal(500, "internal_error", "Something went wrong in the server. Its log has the cause.");
}
