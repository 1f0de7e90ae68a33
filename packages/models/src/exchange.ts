import { NO_USAGE } from "@arreio/core";
import { type Endpoint, type Http, HttpError, type ModelCall, type ModelOutcome } from "@arreio/runtime";
import type { Adapter } from "./adapter.ts";
import { Failure, responseFailure, stalled, toFailure } from "./failures.ts";
import { Reply } from "./reply.ts";
import { readError, readStream } from "./stream.ts";

const IDLE_MS = 120_000;
const NOT_A_STREAM = /^(application\/json|text\/html)/i;

export interface Route {
  adapter: Adapter;
  http: Http;
}

/** One request and its response. */
export async function exchange({ adapter, http }: Route, call: ModelCall): Promise<ModelOutcome> {
  const { endpoint, request, signal, idleMs = IDLE_MS } = call;
  const reply = new Reply(call);
  let streaming = false;

  const connection = new AbortController();
  const idle = setTimeout(() => connection.abort(stalled(idleMs)), idleMs);
  const heard = () => idle.refresh();
  const stop = () => connection.abort(new Failure({ kind: "fatal", message: "The model call was stopped." }));
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  try {
    const baseUrl = new URL(endpoint.baseUrl ?? adapter.defaultBaseUrl);
    const url = new URL(baseUrl);
    url.pathname = url.pathname.replace(/\/$/, "") + adapter.path;
    const response = await http.request({
      url,
      method: "POST",
      headers: headers(adapter, endpoint),
      body: JSON.stringify(adapter.body(request, baseUrl)),
      signal: connection.signal,
    });
    heard();
    if (response.status !== 200 || NOT_A_STREAM.test(String(response.headers["content-type"]))) {
      throw responseFailure(response, await readError(response.body, heard));
    }
    streaming = true;
    const finished = await readStream(response.body, adapter.reader(reply), reply, heard);
    return { type: "reply", ...finished, usage: reply.usage(request) };
  } catch (error) {
    // A provider charges for a request that it has received, even if we hang up before it answers.
    const abandoned = connection.signal.aborted && error instanceof HttpError && error.kind === "lost";
    const usage = streaming || abandoned ? reply.usage(request) : NO_USAGE;
    return { type: "failure", failure: toFailure(connection.signal.reason ?? error), usage };
  } finally {
    clearTimeout(idle);
    signal.removeEventListener("abort", stop);
  }
}

/** All that is sent: nothing here comes from the process's environment. */
function headers(adapter: Adapter, { apiKey, headers = {} }: Endpoint): Record<string, string> {
  return {
    accept: "text/event-stream",
    "content-type": "application/json",
    "user-agent": "arreio",
    ...adapter.headers,
    ...(apiKey && { authorization: `Bearer ${apiKey.trim()}` }),
    ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value.trim()])),
  };
}
