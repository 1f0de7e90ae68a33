import type { Part } from "../reply/parts.ts";
import { callsIn, type UiMessage } from "./messages.ts";

/**
 * The client sends its answers only once no call of its message's last step is running. So what it is asked while one
 * runs, as by a flow or a sub-agent, gets a step of its own. `message` is the one that the reply goes on in.
 */
export async function* withAnswerableSteps(reply: AsyncIterable<Part[]>, message?: UiMessage): AsyncGenerator<Part[]> {
  const had = message?.parts ?? [];
  const idsIn = (parts: UiMessage["parts"]) => new Set(callsIn({ parts }).map(({ callId }) => callId));
  const known = idsIn(had);
  const inLastStep = idsIn(had.slice(had.findLastIndex(({ type }) => type === "step-start") + 1));
  const running = new Set<string>();

  function arrange(part: Part): Part[] {
    if (part.type === "result") running.delete(part.callId);
    else if (part.type === "call") {
      const { callId } = part.call;
      // The client looks for a call only in the last step, and would show one of an earlier step twice.
      if (known.has(callId) && !inLastStep.has(callId)) return [];
      running.add(callId);
    } else if (part.type === "paused" && running.size > 0) {
      const fresh = [...part.approvals, ...part.calls].find(({ callId }) => !known.has(callId));
      if (fresh) return [{ type: "step", id: fresh.callId }, part];
    }
    return [part];
  }

  for await (const parts of reply) yield parts.flatMap(arrange);
}
