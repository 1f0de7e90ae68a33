import type { TraceEntry } from "@arreio/contract";
import type { Event } from "@arreio/core";

const RESUMED = {
  crash: "Its process died, and another took it up.",
  handover: "Its process shut down, and another took it up.",
};

/** An event that is neither a step, a call nor a wait, in words. Nothing, if it tells no reader anything. */
export function noteOf(event: Event): TraceEntry | undefined {
  const recovery = recoveryIn(event);
  const text = recovery ?? newsIn(event);
  if (text === undefined) return undefined;
  const { usage, costUsd } = "usage" in event ? event : { usage: undefined, costUsd: undefined };
  const at = new Date(event.at).toISOString();
  return { type: recovery ? "recovery" : "note", at, event: event.type, text, usage, costUsd };
}

function recoveryIn(event: Event): string | undefined {
  if (event.type === "run.resumed") return event.cause === "wait" ? undefined : RESUMED[event.cause];
  if (event.type !== "recovery.attempted") return undefined;
  const { rung, cause, models, tool } = event;
  return `${rung}${models ? ` from ${models.from} to ${models.to}` : ""}${tool ? ` for ${tool}` : ""}, after: ${cause}`;
}

function newsIn(event: Event): string | undefined {
  switch (event.type) {
    case "input.added":
      return `The user ${event.answers ? "answered" : "added"}: ${event.text}`;
    case "message.added":
      return `The user was told: ${event.text}`;
    case "run.routed":
      return `Routed to ${event.tier} by ${event.by}: ${event.why}`;
    case "credentials.given":
      return `Given credentials: ${event.names.join(", ")}`;
    case "run.handedOff":
      return `Handed off to ${event.agent}.`;
    case "attachment.read":
      return "error" in event ? `Could not read ${event.file.name}: ${event.error}` : `Read ${event.file.name}.`;
    case "context.recalled":
      return event.failed ? "Memory could not be read." : event.text && `Recalled: ${event.text}`;
    case "context.compacted":
      return `Cut the context (${event.reason}) at ${event.tokens} of ${event.window} tokens: cleared ${event.cleared} entries, and dropped ${event.dropped}.`;
    case "context.summarized":
      return "error" in event ? `${event.model} could not summarize: ${event.error}` : `Summarized by ${event.model}.`;
    case "tools.loaded":
      return `Showed the model more tools: ${event.tools.join(", ")}`;
    case "answer.checked":
      return event.problem ? `The answer failed a check: ${event.problem}` : "The answer passed its checks.";
    case "alert.raised":
      return `Security alert (${event.kind}): ${event.rule}`;
    case "flow.stepped":
      return `The flow came to steps.${event.path}`;
    case "stop.requested":
      return `Told to stop (${event.reason})${event.by ? ` by ${event.by}` : ""}.`;
    case "delivery.failed":
      return `Not delivered (${event.code}): ${event.reason}`;
    default:
      return undefined;
  }
}
