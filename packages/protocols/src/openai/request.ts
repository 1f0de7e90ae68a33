import type { Said } from "@arreio/core";
import { invalidField, type Sent } from "@arreio/runtime";
import { z } from "zod";
import { inlineFile, textIn } from "../content.ts";
import { type Answer, resultIn } from "../reply/answers.ts";

const MAX_MESSAGES = 10_000;

const text = z.string().nullish();
const part = z.object({
  type: z.string(),
  text,
  image_url: z.object({ url: z.string() }).nullish(),
  file: z.object({ file_data: text, filename: text }).nullish(),
  input_audio: z.object({ data: z.string(), format: z.string() }).nullish(),
});
const message = z.object({
  role: z.string(),
  content: z.union([z.string(), z.array(part)], { error: "must be a string or a list of parts" }).nullish(),
  tool_call_id: text,
});
type Message = z.infer<typeof message>;

export const completionRequest = z.object({
  model: z.string().describe("An agent's name."),
  messages: z.array(message).min(1).max(MAX_MESSAGES),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, { error: "must be 1: an agent acts, so it answers once" }).nullish(),
  user: text.describe("With a key and no Arreio-User header: the user to act as."),
  tools: z
    .array(z.object({ function: z.object({ name: z.string() }).nullish() }))
    .nullish()
    .describe("Only their names count: those of the config's client tools that this client can run."),
});
export type CompletionRequest = z.infer<typeof completionRequest>;

/** What a request adds, a message or the results of calls, and the text that it says came before. */
export type Turn = { earlier: Said[] } & (
  | { sent: Sent; results?: undefined }
  | { results: Answer[]; sent?: undefined }
);

export function turnIn({ messages }: CompletionRequest): Turn {
  const index = messages.findLastIndex(({ role }) => role !== "system" && role !== "developer");
  const last = messages[index];
  const earlier = messages.slice(0, index).flatMap((message) => {
    const { role } = message;
    return role === "user" || role === "assistant" ? { role, text: textIn(message) } : [];
  }) as Said[];
  if (last?.role === "user")
    return { earlier, sent: { text: textIn(last), files: filesIn(last, `messages.${index}`) } };
  if (last?.role !== "tool") throw invalidField("messages", "must end with a user's message or a tool's result");

  const results = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return {
    earlier,
    results: results.flatMap((message) =>
      message.tool_call_id ? { id: message.tool_call_id, outcome: resultIn(textIn(message)) } : [],
    ),
  };
}

function filesIn({ content }: Message, path: string) {
  return (Array.isArray(content) ? content : []).flatMap(({ type, image_url, file, input_audio: audio }, index) => {
    if (type === "text") return [];
    const url = audio ? `data:audio/${audio.format};base64,${audio.data}` : (image_url?.url ?? file?.file_data);
    const name = file?.filename ?? (audio ? `audio.${audio.format}` : "image");
    return inlineFile(url ?? undefined, name, `${path}.content.${index}`);
  });
}
