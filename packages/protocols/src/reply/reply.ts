import type { WaitKind } from "@arreio/core";
import type { OpenWait, Placed, ProtocolRequest, Thread } from "@arreio/runtime";
import { Narrator } from "./narrator.ts";
import type { Part, Pause, ShownCall } from "./parts.ts";

/** These often end soon, so a reply stays open through them for a while. */
const BRIEF: WaitKind[] = ["retry", "timer", "callback"];
const BRIEF_WAIT_MS = 30_000;
const MAX_PREFERRED_WAIT_MS = 3_600_000;

export interface ReplyOptions {
  /** The calls that the client says it shows. They decide nothing, and only keep its screen in order. */
  shown?: ShownCall[];
  /** Whether the client can run a tool that is declared as its own. A call of any other ends as an error. */
  canRun?(tool: string): boolean;
}

export type Reader = Pick<ProtocolRequest, "tenant" | "headers" | "signal">;

/** A run's reply from `from` on, in batches. It does work only when pulled, and its last part is a `Stop`. */
export async function* replyOf(
  { tenant, headers, signal }: Reader,
  thread: Thread,
  { runId, seq }: Placed,
  { shown = [], canRun = () => true }: ReplyOptions = {},
): AsyncGenerator<Part[]> {
  const narrator = new Narrator(tenant.config, thread.activeAgent, runId, shown);
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  let pause: Pause | undefined;
  let patience: NodeJS.Timeout | undefined;

  try {
    for await (const batch of thread.follow(seq, stopping.signal)) {
      const parts: Part[] = [];
      for (const viewed of batch) {
        const { event } = viewed;
        parts.push(...narrator.read(viewed));
        if (event.runId !== runId) continue;
        if (event.type === "run.ended") return yield parts;
        clearTimeout(patience);
        pause = undefined;

        const waits = event.type === "run.waiting" && (await stillOpen(thread, runId, event.for));
        if (!waits) continue;
        if (await refuseCall(thread, runId, waits, canRun)) continue;
        const asked = waits.find(({ question }) => question);
        parts.push(...narrator.say(`${asked?.id}.question`, asked?.question ?? ""));
        pause = await pauseFor(thread, runId, waits);
        const waitMs = patienceFor(pause, headers.prefer);
        if (waitMs === 0) return yield [...parts, pause];
        patience = setTimeout(stop, waitMs);
      }
      if (parts.length > 0) yield parts;
    }
    yield [...narrator.cut(), pause ?? { type: "lost" }];
  } finally {
    clearTimeout(patience);
    signal.removeEventListener("abort", stop);
  }
}

type Named = Pick<OpenWait, "kind" | "id">;

/** A reply that is read again passes through waits that have long ended. */
async function stillOpen(thread: Thread, runId: string, waits: Named[]): Promise<OpenWait[] | undefined> {
  const present = (await thread.waiting()).find((waiting) => waiting.runId === runId);
  const named = (all: Named[]) => all.map(({ kind, id }) => kind + id).join();
  return present?.isPaused && named(present.for) === named(waits) ? present.for : undefined;
}

/** Fails one call that this client cannot make. One that another client has claimed may be happening, and is left. */
async function refuseCall(thread: Thread, runId: string, waits: OpenWait[], canRun: (tool: string) => boolean) {
  for (const { kind, id, tool = "" } of waits) {
    if (kind !== "client" || canRun(tool) || !(await thread.claim(runId, id))) continue;
    await thread.report(runId, { callId: id, error: "The user's app cannot run this tool." });
    return true;
  }
  return false;
}

async function pauseFor(thread: Thread, runId: string, waits: OpenWait[]): Promise<Pause> {
  const calls: ShownCall[] = [];
  for (const { kind, id, tool = "", input } of waits) {
    if (kind === "client" && (await thread.claim(runId, id))) calls.push({ callId: id, tool, input });
  }
  const approvals = waits.flatMap(({ approval, isOwn }) => (approval && isOwn ? approval : []));
  const isUpToUser = calls.length + approvals.length > 0 || waits.some(({ kind }) => kind === "user");
  return { type: "paused", calls, approvals, others: isUpToUser ? [] : waits.filter(({ kind }) => kind !== "run") };
}

/** How long the reply stays open for the run to go on. A consent cannot come before its link has been shown. */
function patienceFor({ others }: Pause, prefer = ""): number {
  if (others.length === 0 || others.some(({ kind }) => kind === "consent")) return 0;
  const seconds = /\bwait=(\d+)/.exec(prefer)?.[1];
  if (seconds) return Math.min(Number(seconds) * 1000, MAX_PREFERRED_WAIT_MS);
  return others.every(({ kind }) => BRIEF.includes(kind)) ? BRIEF_WAIT_MS : 0;
}
