import { externalId, json } from "@arreio/contract";
import { digest, TIERS } from "@arreio/core";
import type { Sent } from "@arreio/runtime";
import { z } from "zod";
import { inlineFile } from "../content.ts";
import { type Answer, failure } from "../reply/answers.ts";
import type { ShownCall } from "../reply/parts.ts";

const text = z.string().optional();
const part = z.object({
  type: z.string(),
  text,
  url: text,
  filename: text,
  toolCallId: text,
  state: text,
  providerExecuted: z.boolean().optional(),
  input: z.unknown().optional(),
  output: json.optional(),
  errorText: text,
  approval: z.object({ id: z.string(), approved: z.boolean().optional(), reason: text }).optional(),
});
const message = z.object({ id: z.string(), role: z.string(), parts: z.array(part) });
export type UiMessage = z.infer<typeof message>;

export const chatRequest = z.object({
  id: externalId.describe("The chat's id, which is the session's externalId."),
  messages: z.array(message).min(1),
  trigger: text,
  messageId: z.string().nullish(),
  tier: z.enum(TIERS).optional(),
});

export function sentIn({ id, parts }: UiMessage, path: string): Sent {
  const text = parts.flatMap((part) => (part.type === "text" ? (part.text ?? "") : [])).join("\n\n");
  const files = parts.flatMap(({ type, url, filename }, index) =>
    type === "file" ? inlineFile(url, filename, `${path}.parts.${index}.url`) : [],
  );
  // A message that was edited keeps its id, and is a new one here.
  return { text, files, key: digest(JSON.stringify([id, text, parts.map(({ url }) => url)])) };
}

export function answersIn({ role, parts }: UiMessage): Answer[] {
  if (role !== "assistant") return [];
  return parts.flatMap(({ toolCallId: id, state, providerExecuted, output, errorText, approval }): Answer[] => {
    if (state === "approval-responded" && approval?.approved !== undefined)
      return [{ id: approval.id, decision: { approved: approval.approved, reason: approval.reason } }];
    if (id === undefined || providerExecuted) return [];
    if (state === "output-available") return [{ id, outcome: { result: output } }];
    return state === "output-error" ? [{ id, outcome: failure(errorText) }] : [];
  });
}

export function callsIn({ parts }: Pick<UiMessage, "parts">): ShownCall[] {
  return parts.flatMap(({ type, toolCallId, input }) =>
    toolCallId === undefined ? [] : { callId: toolCallId, tool: type.replace(/^tool-/, ""), input },
  );
}
