import type { RunTrace, Trace, TraceCall, TraceEntry, TraceStep } from "@arreio/client";
import type { Outline } from "../outline.ts";
import { approvers, clipped, duration, joined, quoted, time, tokens, usd } from "../words.ts";

/** Of one text. `--json` has all of it. */
const MAX_CHARS = 300;
const VERDICTS = { allowed: "allowed", approval: "sent for approval", denied: "DENIED" };
const SETTLED = new Map([
  ["approved", "it happened, said"],
  ["rejected", "it did not happen, said"],
]);
const WITHHELD = new Map([
  ["agent", "the agent does not list it"],
  ["role", "no role grants it"],
  ["flag", "its flag is off"],
]);

const quote = (value: unknown) => quoted(value, MAX_CHARS);

export function storyOf(trace: Trace): Outline[] {
  const { runId, sessionId, traceId, user, roles, configVersion, parent, at, children } = trace;
  const facts: Outline[] = [
    ["User", `${user} (${roles.join(", ") || "no roles"})`],
    ["Agent", joined([trace.agent, configVersion !== null && `config version ${configVersion}`])],
    ["When", time(at)],
    ["Session", `${sessionId} · trace ${traceId}`],
    ["Part of", parent && `run ${parent.runId}`],
  ];
  return [
    { line: `Run ${runId}: ${outcomeOf(trace)}`, under: [...facts, ...openingOf(trace)] },
    "",
    ...trace.entries.flatMap((entry) => entryOf(entry, trace, children)),
    "",
    ...endingOf(trace),
  ];
}

function outcomeOf({ status, stopReason }: RunTrace): string {
  return stopReason ?? `still ${status}`;
}

function openingOf({ kind, undoes, input, tools, context, clientContext }: RunTrace): Outline[] {
  const withheld = Object.entries(tools.withheld).map(([tool, why]) => `${tool} (${WITHHELD.get(why) ?? why})`);
  return [
    ["Undoes", undoes && `run ${undoes}`],
    ["Offered", kind === "agent" && (tools.offered.join(", ") || "no tools")],
    ["Withheld", withheld.join(", ")],
    ["Context", context && quote(context)],
    ["Client", clientContext && quote(clientContext)],
    ["Input", input && quote(input)],
  ];
}

function endingOf({ output, problem, error, usage, costUsd, ms, waitedMs }: RunTrace): Outline[] {
  const lasted = ms !== null && joined([duration(ms), waitedMs && `of which ${duration(waitedMs)} waiting`], ", ");
  return [
    ["Output", output && quote(output)],
    ["Problem", problem && `${problem.code}: ${problem.suggestion}`],
    ["Error", error && clipped(error, MAX_CHARS)],
    ["Total", joined([lasted, usage.inputTokens > 0 && tokens(usage), usd(costUsd)])],
  ];
}

/** What belongs to a call is told under it. */
function entryOf(entry: TraceEntry, run: RunTrace, family: RunTrace[]): Outline[] {
  switch (entry.type) {
    case "step":
      return [stepOf(entry)];
    case "call":
      return entry.parentCallId ? [] : [callOf(entry, run, family)];
    case "wait": {
      const awaited = [...new Set(entry.for.flatMap(({ kind }) => (kind === "run" ? [] : kind)))].join(", ");
      return [entry.ms === null ? `Waiting for: ${awaited}` : `Waited ${duration(entry.ms)} for: ${awaited}`];
    }
    default: {
      const text = `${entry.type === "recovery" ? "Recovery" : "Note"}: ${clipped(entry.text, MAX_CHARS)}`;
      return [joined([text, entry.usage && tokens(entry.usage), entry.costUsd && usd(entry.costUsd)])];
    }
  }
}

function stepOf({ step, attempt, provider, model, why, ms, usage, costUsd, ...said }: TraceStep): Outline {
  const title = `Step ${step}${attempt > 1 ? `, attempt ${attempt}` : ""}: ${provider}/${model}`;
  const spent = usage && usage.inputTokens > 0 ? [tokens(usage), usd(costUsd ?? null)] : [];
  return {
    line: joined([title, ms === null ? "under way" : duration(ms), ...spent]),
    under: [
      ["Model", why],
      ["Thought", said.reasoning && quote(said.reasoning)],
      ["Said", said.text && quote(said.text)],
      ["Failed", said.failure && clipped(said.failure, MAX_CHARS)],
    ],
  };
}

function callOf(call: TraceCall, run: RunTrace, family: RunTrace[]): Outline {
  const { callId, verdict, rule, status, ms, attempts, costUsd, result } = call;
  const reads = run.entries.filter((entry) => entry.type === "call" && entry.parentCallId === callId) as TraceCall[];
  const children = family.filter(({ parent }) => parent?.runId === run.runId && parent.callId === callId);
  // A model can ask for a tool by any text.
  const tool = /^[\w()-]+$/.test(call.tool) ? clipped(call.tool, MAX_CHARS) : quote(call.tool);
  const lasted = attempts > 0 && ms !== null && !call.parentCallId && duration(ms);
  return {
    line: joined([`Call ${tool}: ${status ?? "open"}`, call.effect, lasted, costUsd && usd(costUsd)]),
    under: [
      ["Input", quote(call.input)],
      ["Lookup", call.lookup !== undefined && quote(call.lookup)],
      ["Gate", verdict ? `${VERDICTS[verdict]} (${rule}). ${call.why}` : call.why],
      ...call.approvals.map((asked): Outline => [asked.kind === "tool" ? "Approval" : "Outcome", approvalOf(asked)]),
      ...call.failures.map((failure): Outline => ["Failed", quote(failure)]),
      ["Attempts", attempts > 1 && `${attempts}`],
      ...reads.map((read) => callOf(read, run, family)),
      ...children.map((child) => childOf(child, family)),
      ["Check", call.failedCheck],
      ["Found", call.retrieved?.map(({ document, score }) => `${document} (${score.toFixed(2)})`).join(", ")],
      ["Result", result !== undefined && joined([quote(result), call.reconciled && "as its target said when asked"])],
      ["Saved", call.saved && quote(call.saved)],
    ],
  };
}

function approvalOf({ kind, status, by, decidedBy, as, reason, ms, summary }: TraceCall["approvals"][number]): string {
  const verb = (kind === "outcome" && SETTLED.get(status)) || `${status} by`;
  // The person matters more than the key that spoke for them.
  const decider = decidedBy?.replace(/^(key:\S+ as )?user:/, "");
  const decision = decider ? `${verb} ${decider}${as?.length ? ` (${as.join(", ")})` : ""}` : status;
  const state = status === "pending" ? `waits for ${approvers(by)}` : `${decision} after ${duration(ms ?? 0)}`;
  return joined([state, reason && `reason ${quote(reason)}`, `asked ${quote(summary)}`]);
}

function childOf(child: RunTrace, family: RunTrace[]): Outline {
  const title = { agent: `Sub-agent ${child.agent}`, flow: "Flow", undo: "Undo" }[child.kind];
  const entries = child.entries.flatMap((entry) => entryOf(entry, child, family));
  return {
    line: `${title}, run ${child.runId}: ${outcomeOf(child)}`,
    under: [...openingOf(child), ...entries, ...endingOf(child)],
  };
}
