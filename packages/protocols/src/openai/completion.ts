import type { Problem, Run } from "@arreio/contract";
import type { Config } from "@arreio/core";
import { Refusal } from "@arreio/runtime";
import { dataFrame, LOST, type Part, type Stop } from "../reply/parts.ts";
import { wholeReply } from "../reply/whole.ts";
import { pauseText } from "./confirm.ts";

export interface Completing {
  config: Config;
  head: { id: string; created: number; model: string };
  reply: AsyncIterable<Part[]>;
  /** Called with all the text that the client gets, before it learns that the reply is complete. */
  finish(text: string): Promise<Run>;
}

export function errorBody({ status, code, detail, errors }: Pick<Problem, "status" | "code" | "detail" | "errors">) {
  const type = status >= 500 ? "server_error" : status === 429 ? "rate_limit_error" : "invalid_request_error";
  return { error: { message: detail, type, code, param: errors?.[0]?.path ?? null } };
}

export async function completion({ config, head, reply, finish }: Completing): Promise<object> {
  const { text, stop } = await wholeReply(reply);
  if (stop.type === "lost") throw new Refusal(503, "stream_lost", LOST);
  const content = [text, stop.type === "paused" ? pauseText(config, stop) : ""].filter(Boolean).join("\n\n");
  const run = await finish(content);
  const calls = toolCalls(stop);
  const message = { role: "assistant", content: content || (calls ? null : ""), refusal: null, tool_calls: calls };
  return {
    ...head,
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(stop) }],
    usage: usageOf(run),
    arreio: about(run),
  };
}

export async function* completionChunks(
  { config, head, reply, finish }: Completing,
  withUsage: boolean,
): AsyncGenerator<string> {
  const chunk = (rest: object) => dataFrame({ ...head, object: "chat.completion.chunk", ...rest });
  const delta = (change: object, reason: string | null = null, rest = {}) =>
    chunk({ choices: [{ index: 0, delta: change, logprobs: null, finish_reason: reason }], ...rest });
  let text = "";
  let gap = "";
  const say = (more: string) => {
    const content = gap + more;
    text += content;
    gap = "";
    return delta({ content });
  };

  yield delta({ role: "assistant", content: "" });
  let stop: Stop = { type: "lost" };
  for await (const parts of reply) {
    let frames = "";
    for (const part of parts) {
      if (part.type === "delta")
        frames += part.stream === "text" ? say(part.text) : delta({ reasoning_content: part.text });
      else if (part.type === "end" && part.stream === "text") gap = "\n\n";
      else if (part.type === "ended" || part.type === "paused") stop = part;
    }
    if (frames) yield frames;
  }
  if (stop.type === "lost") return yield dataFrame(errorBody({ status: 503, code: "stream_lost", detail: LOST }));

  const notice = stop.type === "paused" && pauseText(config, stop);
  if (notice) yield say(notice);
  const run = await finish(text);
  const calls = toolCalls(stop)?.map((call, index) => ({ index, ...call }));
  if (calls) yield delta({ tool_calls: calls });
  yield delta({}, finishReason(stop), { arreio: about(run) });
  if (withUsage) yield chunk({ choices: [], usage: usageOf(run) });
  yield "data: [DONE]\n\n";
}

function toolCalls(stop: Stop) {
  if (stop.type !== "paused" || stop.calls.length === 0) return undefined;
  return stop.calls.map(({ callId, tool, input }) => ({
    id: callId,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  }));
}

/** A run that failed is still a 200 with something to show: the SDKs would answer an error by running it again. */
function finishReason(stop: Stop): string {
  if (stop.type !== "ended") return toolCalls(stop) ? "tool_calls" : "stop";
  return stop.end.stopReason === "blocked" ? "content_filter" : stop.isTruncated ? "length" : "stop";
}

function usageOf({ usage: { inputTokens, outputTokens, cacheReadTokens } }: Run) {
  return {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
    prompt_tokens_details: { cached_tokens: cacheReadTokens },
  };
}

function about({ id, sessionId, status, stopReason, waitingFor, problem }: Run) {
  return { runId: id, sessionId, status, stopReason, waitingFor, problem };
}
