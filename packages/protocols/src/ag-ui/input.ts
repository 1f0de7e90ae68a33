import { externalId } from "@arreio/contract";
import { digest, TIERS } from "@arreio/core";
import { invalidField, type Sent } from "@arreio/runtime";
import { z } from "zod";
import { inlineFile, textIn } from "../content.ts";
import { type Answer, failure, resultIn } from "../reply/answers.ts";
import type { ShownCall } from "../reply/parts.ts";

const text = z.string().nullish();
const part = z.object({
  type: z.string(),
  text,
  source: z.object({ type: z.string(), value: text, mimeType: text }).nullish(),
  metadata: z.object({ filename: text }).nullish().catch(undefined),
});
const message = z.object({
  id: z.string(),
  role: z.string(),
  // An activity's content is an object, which says nothing to us.
  content: z.union([z.string(), z.array(part), z.object({}).transform(() => "")]).nullish(),
  toolCalls: z.array(z.object({ id: z.string(), function: z.object({ name: z.string() }) })).nullish(),
  toolCallId: text,
  error: text,
});
export type AgMessage = z.infer<typeof message>;

export const verdict = z.object({ approved: z.boolean(), reason: z.string().optional() });

export const runInput = z.object({
  threadId: externalId.describe("The session's externalId."),
  runId: z.string().min(1).max(256),
  messages: z.array(message),
  resume: z
    .array(
      z.object({
        interruptId: z.string(),
        status: z.enum(["resolved", "cancelled"]),
        payload: verdict.partial().nullish(),
      }),
    )
    .nullish(),
  forwardedProps: z.unknown().optional(),
});
export type RunInput = z.infer<typeof runInput>;

/** The props are the app's own, and may be anything. */
function tierIn({ forwardedProps }: RunInput): Sent["tier"] {
  const given = (forwardedProps as { tier?: unknown } | null | undefined)?.tier ?? undefined;
  const { data, error } = z.enum(TIERS).optional().safeParse(given);
  if (error) throw invalidField("forwardedProps.tier", `must be one of ${TIERS.join(", ")}`);
  return data;
}

export function sentIn(message: AgMessage, path: string, input: RunInput): Sent {
  const parts = Array.isArray(message.content) ? message.content : [];
  const files = parts.flatMap(({ type, source, metadata }, index) => {
    if (type === "text") return [];
    const url = source?.type === "data" ? `data:${source.mimeType};base64,${source.value}` : source?.value;
    return inlineFile(url ?? undefined, metadata?.filename ?? type, `${path}.content.${index}.source`);
  });
  const key = digest(JSON.stringify([message.id, message.content]));
  return { text: textIn(message), files, key, tier: tierIn(input) };
}

export function resumesIn({ resume }: RunInput): Answer[] {
  return (resume ?? []).map(({ interruptId: id, status, payload }) => {
    if (status === "cancelled") return { id, isAbandoned: true };
    return { id, decision: payload?.approved === undefined ? undefined : { ...payload, approved: payload.approved } };
  });
}

export function resultsIn(messages: AgMessage[]): Answer[] {
  return messages.flatMap((message) => {
    const { role, toolCallId: id, error } = message;
    return role === "tool" && id ? { id, outcome: error ? failure(error) : resultIn(textIn(message)) } : [];
  });
}

export function callsIn(messages: AgMessage[]): ShownCall[] {
  return messages.flatMap(({ toolCalls }) =>
    (toolCalls ?? []).map((call) => ({ callId: call.id, tool: call.function.name, input: {} })),
  );
}
