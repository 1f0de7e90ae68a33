import { CLIENT, type Config } from "@arreio/core";
import type { AskedApproval } from "@arreio/runtime";
import { z } from "zod";
import { textIn } from "../content.ts";
import { waitNotice } from "../notices.ts";
import { callOf, LOST, type Part, type Pause, type ShownCall, type Stream } from "../reply/parts.ts";
import { callsIn, type RunInput, verdict } from "./input.ts";

const PROTOCOL_VERSION = "1.0";
const responseSchema = z.toJSONSchema(verdict);

/** Turns a reply into AG-UI's events, less what the client already has. So reading one again repeats nothing. */
export class AgUiEvents {
  readonly #config: Config;
  readonly #run: Pick<RunInput, "threadId" | "runId">;
  /** By message, how much of its text is still to be passed over. */
  readonly #known: Map<string, number>;
  readonly #calls: Set<string>;
  readonly #results: Set<string | null | undefined>;
  #stepId: string | undefined;

  constructor(config: Config, { threadId, runId, messages }: RunInput) {
    this.#config = config;
    this.#run = { threadId, runId };
    this.#known = new Map(messages.map((message) => [message.id, textIn(message).length]));
    this.#calls = new Set(callsIn(messages).map(({ callId }) => callId));
    this.#results = new Set(messages.map(({ toolCallId }) => toolCallId));
  }

  started(): object {
    return { type: "RUN_STARTED", ...this.#run, protocolVersion: PROTOCOL_VERSION };
  }

  finished(outcome: object = { type: "success" }, result?: unknown): object {
    return { type: "RUN_FINISHED", ...this.#run, outcome, result: result ?? undefined };
  }

  of(part: Part): object[] {
    switch (part.type) {
      case "step":
        this.#stepId = part.id;
        return [];
      case "begin":
        return opening(part.stream, part.id);
      case "delta": {
        const known = this.#known.get(part.id) ?? 0;
        this.#known.set(part.id, Math.max(0, known - part.text.length));
        const type = part.stream === "text" ? "TEXT_MESSAGE_CONTENT" : "REASONING_MESSAGE_CONTENT";
        return known < part.text.length ? [{ type, messageId: part.id, delta: part.text.slice(known) }] : [];
      }
      case "end": {
        const dropped = { type: "CUSTOM", name: "arreio.dropped", value: { messageId: part.id } };
        return [...closing(part.stream, part.id), ...(part.isDropped ? [dropped] : [])];
      }
      case "call":
        return this.#call(part.call);
      case "result": {
        const { callId: toolCallId, status, result } = part;
        if (this.#results.has(toolCallId)) return [];
        const content = JSON.stringify(
          status === "ok" && result !== null ? result : { status, result: result ?? undefined },
        );
        return [{ type: "TOOL_CALL_RESULT", messageId: `${toolCallId}.result`, toolCallId, role: "tool", content }];
      }
      case "paused":
        return this.#paused(part);
      case "ended": {
        const { stopReason, output, data, problem } = part.end;
        if (stopReason === "failed") return [{ type: "RUN_ERROR", message: output, code: problem?.code }];
        return [stopReason === "cancelled" ? this.finished({ type: "cancelled" }) : this.finished(undefined, data)];
      }
      case "lost":
        return [{ type: "RUN_ERROR", message: LOST, code: "stream_lost" }];
    }
  }

  #call({ callId: toolCallId, tool, input }: ShownCall): object[] {
    if (this.#calls.has(toolCallId)) return [];
    this.#calls.add(toolCallId);
    return [
      { type: "TOOL_CALL_START", toolCallId, toolCallName: tool, parentMessageId: this.#stepId },
      { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(input) },
      { type: "TOOL_CALL_END", toolCallId },
    ];
  }

  #paused({ calls, approvals, others }: Pause): object[] {
    // A run has one outcome. The approvals are asked again once the calls have been answered.
    if (calls.length > 0) {
      const outcome = { type: "success", pendingToolCallIds: calls.map(({ callId }) => callId) };
      return [...calls.flatMap((call) => this.#call(call)), this.finished(outcome)];
    }
    // A front end runs any call of its own tools that it sees with no result, and so must not see one before its approval.
    const isShown = ({ tool }: AskedApproval) => this.#config.tools.get(tool)?.type !== CLIENT;
    const interrupts = [
      ...approvals.map((approval) => ({
        id: approval.approvalId,
        reason: "tool_call",
        message: approval.summary,
        toolCallId: isShown(approval) ? approval.callId : undefined,
        responseSchema,
        expiresAt: approval.expiresAt ?? undefined,
        metadata: { tool: approval.tool, input: approval.input },
      })),
      ...others.map((wait) => ({
        id: wait.id,
        reason: "waiting",
        message: waitNotice(this.#config, [wait]),
        metadata: { kind: wait.kind, url: wait.url },
      })),
    ];
    return [
      ...approvals.filter(isShown).flatMap((approval) => this.#call(callOf(approval))),
      this.finished(interrupts.length > 0 ? { type: "interrupt", interrupts } : undefined),
    ];
  }
}

function opening(stream: Stream, messageId: string): object[] {
  if (stream === "text") return [{ type: "TEXT_MESSAGE_START", messageId, role: "assistant" }];
  return [
    { type: "REASONING_START", messageId },
    { type: "REASONING_MESSAGE_START", messageId, role: "reasoning" },
  ];
}

function closing(stream: Stream, messageId: string): object[] {
  const types = stream === "text" ? ["TEXT_MESSAGE_END"] : ["REASONING_MESSAGE_END", "REASONING_END"];
  return types.map((type) => ({ type, messageId }));
}
