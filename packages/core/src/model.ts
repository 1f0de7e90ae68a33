import type { JsonObject } from "./json.ts";

/** What only the model that wrote a part can use, such as a signature. Adapters write it and read it back. */
type Replayable = { replay?: JsonObject };

export type TextPart = Replayable & { type: "text"; text: string };
export type ReasoningPart = Replayable & { type: "reasoning"; text: string };
/** `id` is the provider's: it may repeat or be empty. `arguments` is the model's text, which may not be JSON. */
export type CallPart = Replayable & { type: "call"; id: string; name: string; arguments: string };
export type Part = TextPart | ReasoningPart | CallPart;

interface CallResultMessage {
  id: string;
  text: string;
  isError: boolean;
}

export interface Image {
  mediaType: "image/jpeg" | "image/png";
  base64: string;
}

export type ModelMessage =
  /** Only a single question has an `image`. What a conversation holds is text. */
  | { role: "user"; text: string; image?: Image }
  /** `intact`: all that precedes this message is as it was when the model wrote it, so signed thinking still holds. */
  | { role: "assistant"; parts: Part[]; intact: boolean }
  | { role: "tool"; results: CallResultMessage[] };

export interface ToolOffer {
  name: string;
  description: string;
  input: JsonObject;
}

type Effort = "none" | "low" | "medium" | "high" | "max";

/**
 * A request in no provider's dialect. Its history starts with a user message; every call has a unique id, a safe
 * name, an object for arguments and a result in the next message; all text is well-formed and none is blank.
 */
export interface ModelRequest {
  model: string;
  instructions: string;
  messages: ModelMessage[];
  tools: ToolOffer[];
  /** With `none` the tools stay in the request, so that its prefix does not change. */
  toolChoice: "auto" | "none";
  maxOutputTokens?: number;
  effort?: Effort;
}

export interface Usage {
  /** All input, cached or not. */
  inputTokens: number;
  /** All output, reasoning included. */
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
  };
}

/** Why the model stopped writing. Whether it wants calls run is told by its parts, since providers misreport it. */
export type Finish = "stop" | "length" | "refusal";

export interface ModelFailure {
  /** `blocked`: by an output rule. */
  kind: "retryable" | "overflow" | "fatal" | "blocked";
  message: string;
  /** `circuit`: nothing was sent, because the model's breaker is open. `handover`: we hung up, to shut down. */
  cause?: "stalled" | "circuit" | "handover";
  retryAfterMs?: number;
  /** A fatal failure that the provider blames on the request's content, so that sending it again would fail again. */
  badContent?: boolean;
}

export function textOf(parts: readonly Part[], type: "text" | "reasoning" = "text"): string {
  return parts.reduce((text, part) => (part.type === type ? text + part.text : text), "");
}
