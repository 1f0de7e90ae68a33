import { HttpError, type HttpResponse, retryAfterMs, unlessAborted } from "@arreio/runtime";
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";

/** JSON-RPC's code for the answer that we give in a server's place, when its stream ends without one. */
export const CUT_SHORT = -32_099;

interface Traits {
  /** If a call was under way, nothing says whether the server acted on it. */
  unknown?: boolean;
  /** The same request may succeed later. */
  passing?: boolean;
  /** With this, the server is up, and the trouble may be one user's alone. */
  afterMs?: number;
  /** The request certainly never left. */
  unsent?: boolean;
  forbidden?: true;
}

/** Why a server gave no result. The message is a sentence of ours, and never the server's words. */
export class Fault extends Error {
  readonly traits: Traits;

  constructor(message: string, traits: Traits = {}) {
    super(message);
    this.traits = traits;
  }
}

/** The server wants a token, or one with more rights. `header` is its WWW-Authenticate. */
export class Challenge extends Fault {
  readonly status: number;
  readonly header: string;

  constructor(status: number, header: string) {
    super(`The server refused its credentials (HTTP ${status}).`);
    this.status = status;
    this.header = header;
  }
}

export function statusFault(status: number, headers: HttpResponse["headers"] = {}): Fault {
  const challenge = [headers["www-authenticate"] ?? []].flat().join(", ");
  if (status === 401 || (status === 403 && challenge.includes("insufficient_scope")))
    return new Challenge(status, challenge);
  const message = `The server answered HTTP ${status}.`;
  if ([408, 429, 503].includes(status)) return new Fault(message, { passing: true, afterMs: retryAfterMs(headers) });
  if (status >= 500) return new Fault(message, { unknown: true, passing: true });
  if (status >= 400) return new Fault(message);
  return new Fault(`The server redirected (HTTP ${status}). Its url must be the final address.`, { unknown: true });
}

/** A server's own refusal of a request, as opposed to silence. */
export function isVerdict(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError && error.code !== CUT_SHORT;
}

/** Whatever is not known to be a refusal leaves the outcome unknown. */
export function faultOf(error: unknown): Fault {
  if (error instanceof Fault) return error;
  if (error instanceof HttpError) {
    const { kind, message } = error;
    if (kind === "forbidden") return new Fault(message, { forbidden: true });
    return new Fault(message, { unknown: kind === "lost", unsent: kind === "unsent", passing: kind !== "refused" });
  }
  if (isVerdict(error)) return new Fault(`The server refused the request (error ${error.code}).`);
  if (error instanceof SdkHttpError) return statusFault(error.status);
  const code = error instanceof SdkError ? error.code : undefined;
  if (code === SdkErrorCode.EraNegotiationFailed && (error as Error).cause) return faultOf((error as Error).cause);
  if (code === SdkErrorCode.UnsupportedResultType)
    return new Fault("The server asks for more input, which Arreio cannot give it.");

  const isSilence =
    error instanceof ProtocolError || code === SdkErrorCode.ConnectionClosed || code === SdkErrorCode.RequestTimeout;
  return isSilence
    ? noAnswer()
    : new Fault("The server's answer is not valid MCP, of a revision that Arreio speaks.", { unknown: true });
}

export function noAnswer(): Fault {
  return new Fault("The server gave no answer.", { unknown: true, passing: true });
}

/** Stops waiting when `signal` fires. The work itself goes on. */
export function unlessStopped<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return unlessAborted(work, signal, () => Promise.reject(noAnswer()));
}
