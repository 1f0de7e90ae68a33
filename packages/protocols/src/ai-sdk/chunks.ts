import type { Config } from "@arreio/core";
import { waitNotice } from "../notices.ts";
import { block, callOf, dataFrame, LOST, type Part, type Pause, type ShownCall } from "../reply/parts.ts";

const FINISH_REASONS: Record<string, string> = { completed: "stop", blocked: "content-filter", failed: "error" };

/** A reply as the UI message stream. It has only chunks that versions 6 and 7 both know. */
export async function* uiMessageStream(config: Config, start: object, reply: AsyncIterable<Part[]>) {
  yield dataFrame({ type: "start", ...start });
  let inStep = false;
  for await (const parts of reply) {
    const chunks: object[] = [];
    for (const part of parts) {
      const isLast = part.type === "ended" || part.type === "paused" || part.type === "lost";
      const own = chunksOf(config, part);
      if (inStep && (isLast || part.type === "step")) own.splice(-1, 0, { type: "finish-step" });
      inStep ||= part.type === "step";
      chunks.push(...own);
    }
    yield chunks.map(dataFrame).join("");
  }
  yield "data: [DONE]\n\n";
}

function chunksOf(config: Config, part: Part): object[] {
  switch (part.type) {
    case "step":
      return [{ type: "start-step" }];
    case "begin":
      return [{ type: `${part.stream}-start`, id: part.id }];
    case "delta":
      return [{ type: `${part.stream}-delta`, id: part.id, delta: part.text }];
    case "end":
      return [
        { type: `${part.stream}-end`, id: part.id, providerMetadata: part.isDropped && { arreio: { dropped: true } } },
      ];
    case "call":
      return [inputChunk(part.call, true)];
    case "result": {
      const { callId: toolCallId, status, result } = part;
      // Marked as the server's, so that the client does not send a result of its own a second time.
      const about = { toolCallId, providerExecuted: true };
      if (status === "ok") return [{ type: "tool-output-available", ...about, output: result }];
      const errorText = typeof result === "string" ? result : result === null ? status : JSON.stringify(result);
      const failed = { type: "tool-output-error", ...about, errorText };
      return status === "denied" ? [failed, { type: "tool-output-denied", toolCallId }] : [failed];
    }
    case "paused":
      return pauseChunks(config, part);
    case "ended": {
      const { stopReason, data, problem } = part.end;
      const finishReason = part.isTruncated ? "length" : (FINISH_REASONS[stopReason] ?? "other");
      const messageMetadata = { status: "ended", waitingFor: [], stopReason, data, problem };
      return [{ type: "finish", finishReason, messageMetadata }];
    }
    case "lost":
      return [{ type: "error", errorText: LOST }];
  }
}

function pauseChunks(config: Config, { calls, approvals, others }: Pause): object[] {
  const notice = others.length > 0 ? block("notice", waitNotice(config, others)) : [];
  const waitingFor = others.map(({ kind, id, url }) => ({ kind, id, url }));
  return [
    ...approvals.flatMap((approval) => [
      inputChunk(callOf(approval), true, approval.summary),
      { type: "tool-approval-request", approvalId: approval.approvalId, toolCallId: approval.callId },
    ]),
    ...calls.map((call) => inputChunk(call, false)),
    ...others.flatMap(({ approval }) => (approval?.kind === "tool" ? inputChunk(callOf(approval), true) : [])),
    ...notice.flatMap((part) => chunksOf(config, part)),
    {
      type: "finish",
      finishReason: calls.length + approvals.length > 0 ? "tool-calls" : "stop",
      messageMetadata: { status: "waiting", waitingFor },
    },
  ];
}

/** The client runs whatever is not `providerExecuted`. */
function inputChunk({ callId, tool, input }: ShownCall, providerExecuted: boolean, title?: string): object {
  return { type: "tool-input-available", toolCallId: callId, toolName: tool, input, providerExecuted, title };
}
