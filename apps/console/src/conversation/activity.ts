import type { ListedEvent, Message } from "@arreio/client";

type Of<Type> = Extract<ListedEvent, { type: Type }>;
type Noted = Of<
  | "attachment.read"
  | "context.recalled"
  | "context.compacted"
  | "recovery.attempted"
  | "delivery.failed"
  | `session.${string}`
>;

/** `key` is unique in its run. */
export type Part = { key: string } & (
  | { type: "text" | "reasoning"; text: string }
  /** What the session's messages have too. */
  | { type: "said"; text: string; from?: Message["from"] }
  | { type: "call"; tool: string; input: unknown; status?: Of<"tool.finished">["status"]; result?: unknown }
  | { type: "approval"; approvalId: string; status: string }
  | { type: "note"; event: Noted }
);

/** What a run has done, with what its children did. */
export interface Activity {
  parts: Part[];
  status?: "running" | "waiting" | "ended";
  /** Names the step that is being written. */
  step?: string;
  waits?: Of<"run.waiting">["for"];
  end?: Of<"run.ended">;
}

/** A session's events, by the run that the user asked for. A run that changes gets a new `Activity`. */
export class Activities {
  readonly byRun = new Map<string, Activity>();
  /** The run that gave the newest answer. After a wait, it may not be the newest run. */
  answered: string | undefined;
  readonly #roots = new Map<string, string>();

  take(event: ListedEvent): void {
    if (event.type === "run.started" && event.parentId)
      this.#roots.set(event.runId, this.#roots.get(event.parentId) ?? event.parentId);
    const root = this.#roots.get(event.runId) ?? event.runId;
    if (event.type === "run.ended" && !event.quiet) this.answered = root;
    const before = this.byRun.get(root) ?? { parts: [] };
    const parts = partsAfter(before.parts, event);
    this.byRun.set(root, root === event.runId ? progress({ ...before, parts }, event) : { ...before, parts });
  }
}

/** For the events of a run and of its children alike. */
function partsAfter(parts: Part[], event: ListedEvent): Part[] {
  const changed = (key: string, change: object) =>
    parts.map((part) => (part.key === key ? { ...part, ...change } : part));
  const added = (part: Part) => (parts.some(({ key }) => key === part.key) ? parts : [...parts, part]);
  switch (event.type) {
    case "tool.started":
      return added({ type: "call", key: event.callId, tool: event.tool, input: event.input });
    case "tool.finished":
      return changed(event.callId, { status: event.status, result: event.result });
    case "approval.requested":
      return added({ type: "approval", key: event.approvalId, approvalId: event.approvalId, status: "pending" });
    case "approval.decided":
      return changed(event.approvalId, { status: event.status });
    case "message.added":
      return added({ type: "said", key: event.id, text: event.text || (event.template?.name ?? ""), from: event.from });
    case "run.waiting": {
      // A question is in the waits of its own run and of each run above that.
      const asked = event.for.find(({ question }) => question);
      return asked?.question ? added({ type: "said", key: `asked ${asked.id}`, text: asked.question }) : parts;
    }
    case "attachment.read":
    case "context.recalled":
    case "context.compacted":
    case "recovery.attempted":
    case "delivery.failed":
    case "session.escalated":
    case "session.takenOver":
    case "session.handedBack":
    case "session.handedOff":
    case "session.closed":
      return added({ type: "note", key: event.id, event });
    default:
      return parts;
  }
}

/** For a run's own events. A child's text is not meant for the user. */
function progress(run: Activity, event: ListedEvent): Activity {
  const { parts, step } = run;
  const without = (...types: string[]) => parts.filter(({ key }) => !types.some((type) => key === `${type} ${step}`));
  switch (event.type) {
    case "run.started":
    case "run.resumed":
      return { ...run, status: "running", waits: undefined };
    case "run.waiting":
      return { ...run, status: "waiting", waits: event.for };
    case "step.started":
      return { ...run, step: event.id };
    case "text.delta":
    case "reasoning.delta": {
      const type = event.type === "text.delta" ? "text" : "reasoning";
      const key = `${type} ${step}`;
      const index = parts.findLastIndex((part) => part.key === key);
      const open = parts[index];
      const part = { type, key, text: (open && "text" in open ? open.text : "") + event.text } as const;
      return { ...run, parts: open ? parts.with(index, part) : [...parts, part] };
    }
    case "text.reset":
      return { ...run, parts: without("text", "reasoning") };
    case "answer.rejected":
      return { ...run, parts: without("text") };
    case "run.ended":
      return {
        ...run,
        status: "ended",
        waits: undefined,
        end: event,
        parts: event.quiet ? parts : answered(parts, event),
      };
    default:
      return run;
  }
}

/** The answer takes the place of the text that it was streamed as. */
function answered(parts: Part[], { id, output }: Of<"run.ended">): Part[] {
  const lastCall = parts.findLastIndex(({ type }) => type === "call");
  const kept = parts.filter(
    (part, index) => !(part.type === "text" && index > lastCall && output.includes(part.text.trim())),
  );
  return [...kept, { type: "said", key: id, text: output }];
}
