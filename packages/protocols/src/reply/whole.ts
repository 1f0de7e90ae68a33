import type { Part, Stop } from "./parts.ts";

/** Reads a reply to its end, for a client that takes it in one piece. Of the steps' texts, only the last is the answer. */
export async function wholeReply(
  reply: AsyncIterable<Part[]>,
  onCall?: (tool: string) => unknown,
): Promise<{ text: string; stop: Stop }> {
  const texts = new Map<string, string>();
  let stepId = "";
  let stop: Stop = { type: "lost" };
  for await (const parts of reply) {
    for (const part of parts) {
      if (part.type === "step") {
        texts.delete(stepId);
        stepId = part.id;
      } else if (part.type === "delta" && part.stream === "text") {
        texts.set(part.id, (texts.get(part.id) ?? "") + part.text);
      } else if (part.type === "end" && part.isDropped) texts.delete(part.id);
      else if (part.type === "call") await onCall?.(part.call.tool);
      else if (part.type === "ended" || part.type === "paused") stop = part;
    }
  }
  return { text: [...texts.values()].join("\n\n"), stop };
}
