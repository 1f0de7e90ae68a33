import type { Problem } from "@arreio/contract";

/**
 * A request that failed. The client has codes of its own for when the server sent no problem document:
 * `unreachable`, `stream_lost`, `key_unavailable` and `socket_closed` (with status 0), and `unexpected_response`.
 */
export class ArreioError extends Error {
  override readonly name = "ArreioError";
  readonly problem: Problem;
  readonly status: number;
  readonly code: string;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(problem.detail, options);
    this.problem = problem;
    this.status = problem.status;
    this.code = problem.code;
  }
}

export function unreachable(origin: string, cause: unknown): ArreioError {
  // Node's fetch says only "fetch failed", and keeps the reason in its own cause.
  const { code, message } = ((cause as Error).cause ?? cause) as Error & { code?: string };
  return own(0, "unreachable", "Unreachable", `Could not reach Arreio at ${origin} (${code ?? message}).`, cause);
}

export function streamLost(attempts: number, cause: unknown): ArreioError {
  const detail = `The connection broke, and ${attempts} attempts to resume it failed. Runs carry on without it.`;
  return own(0, "stream_lost", "Stream lost", detail, cause);
}

export function keyUnavailable(cause: unknown): ArreioError {
  return own(0, "key_unavailable", "Key unavailable", `The function that gives Arreio's key failed: ${cause}`, cause);
}

export function socketClosed(): ArreioError {
  return own(0, "socket_closed", "Socket closed", "This socket was closed. Runs carry on without it.");
}

export function tooLarge(maxBytes: number): ArreioError {
  return own(413, "body_too_large", "Payload Too Large", `A request can have at most ${maxBytes} bytes.`);
}

export function unexpected(origin: string, { status }: Response, expected: string): ArreioError {
  const detail = `${origin} answered ${status}, but not with ${expected}. Is that Arreio's address?`;
  return own(status, "unexpected_response", "Unexpected response", detail);
}

function own(status: number, code: string, title: string, detail: string, cause?: unknown): ArreioError {
  return new ArreioError({ type: "about:blank", title, status, code, detail }, cause ? { cause } : undefined);
}
