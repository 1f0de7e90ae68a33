import { type CaseTurn, type EvalCase, type Expectations, MAX_TURNS, type Stub } from "@arreio/contract";
import {
  type Call,
  CLIENT,
  type Config,
  type Event,
  findRun,
  flagIsOn,
  isFromUser,
  isHarnessTool,
  isJsonObject,
  type Run,
  type State,
  type WaitKind,
  withMembers,
} from "@arreio/core";
import { invalidField, type Past, type PastRun, type Stage } from "@arreio/runtime";
import { awaitedName } from "./cases.ts";
import { observe } from "./observe.ts";

const MAX_NAME_CHARS = 60;
const DECISIONS = { approved: "approve", rejected: "reject", expired: "expire", withdrawn: undefined } as const;
/** A case's turn stops at these. It passes any other wait at once. */
const LASTING_WAITS: WaitKind[] = ["approval", "user", "signal"];

type Recording = { turn: CaseTurn; root: string; agent: string; events: Event[] };

/** The conversation up to a run as a case: its tools' results become stubs, and what the run did becomes the checks. */
export async function caseOf(past: Past, contained: Stage["contained"], target: PastRun): Promise<EvalCase> {
  let recordings: Recording[] = [];
  const byRun = new Map<string, Recording>();
  let last: { run: Run; state: State; config: Config } | undefined;

  for await (const [event, state] of past.relive(target.sessionId)) {
    const run = findRun(state, event.runId);
    const root = (event.type === "input.received" ? event.parent : run?.parent)?.root ?? event.runId;
    const begins =
      isFromUser(event) && (event.type === "input.received" ? event.seq <= target.firstSeq : event.answers);
    if (begins && (event.type === "input.received" || byRun.has(root))) {
      const agent = event.type === "input.received" ? event.agent : (byRun.get(root)?.agent ?? "");
      const { tier, context, clientContext }: Partial<CaseTurn> = event.type === "input.received" ? event : {};
      const recording = { turn: { say: event.text, tier, context, clientContext }, root, agent, events: [] };
      recordings = [...recordings.slice(1 - MAX_TURNS), recording];
      byRun.set(root, recording);
    }
    const recording = byRun.get(root);
    recording?.events.push(event);
    if (recording && run?.start) {
      const config = withMembers(await past.config(run.start.configVersion), run.members);
      note(recording.turn, event, run, config, contained);
      if (run.id === target.id) last = { run, state, config };
    }
    if (event.type === "run.ended" && root !== target.id) byRun.delete(event.runId);
    if (event.type === "run.ended" && event.runId === target.id) break;
  }

  const own = recordings.findLast(({ root }) => root === target.id);
  if (!own) throw invalidField("id", "is a flow, a sub-agent or an undo: name the run that the user started");
  if (endOf(own)?.code === "input_blocked" && !last)
    throw invalidField("id", "had its message blocked, and what a rule matched is not kept: write this case by hand");
  const config = last?.config;
  own.turn.expect = expectationsOf(own, config);
  const earlier = recordings.slice(0, recordings.indexOf(own)).filter(leftATrace);
  for (const each of earlier) if (endOf(each)?.stopReason === "failed") each.turn.expect = { stopReason: "failed" };
  const first = earlier[0] ?? own;
  const turns = [...earlier, own].map(({ turn }) => turn);
  const { attributes } = await past.user(target.user);
  const user = { id: target.user, roles: last?.run.start?.roles ?? [], attributes };
  const flags = [...past.flags].flatMap(([name, flag]) =>
    config?.flags.has(name) ? [[name, flagIsOn(name, flag, user)]] : [],
  );
  const servers: NonNullable<EvalCase["servers"]> = {};
  for (const { group, ...member } of last?.state.history.members ?? [])
    servers[group] = [...(servers[group] ?? []), member];

  return {
    name: `${own.turn.say.replace(/\s+/g, " ").slice(0, MAX_NAME_CHARS).toWellFormed()} (${target.id.slice(-6)})`.trim(),
    from: target.id,
    agent: first.agent,
    user: user.id,
    roles: last && user.roles,
    attributes: unlessEmpty(attributes),
    flags: unlessEmpty(Object.fromEntries([...flags, ...(last ? flagsShown(last.run, last.config) : [])])),
    at: new Date(first.events[0]?.at ?? 0).toISOString(),
    servers: unlessEmpty(servers),
    ...(turns.length === 1 ? own.turn : { turns }),
  };
}

function endOf({ events, root }: Recording): Event<"run.ended"> | undefined {
  return events.find((event): event is Event<"run.ended"> => event.type === "run.ended" && event.runId === root);
}

/** A message that was blocked, or that no model answered, would go another way in a case. */
function leftATrace(recording: Recording): boolean {
  const stopReason = endOf(recording)?.stopReason;
  return (
    (stopReason !== "blocked" && stopReason !== "failed") ||
    recording.events.some(({ type }) => type === "step.finished")
  );
}

/** Overrides may have changed since, but a run's tools show how their flags stood. */
function flagsShown({ start }: Run, config: Config): [string, boolean][] {
  return [...config.tools.values()].flatMap(({ name, flag }): [string, boolean][] => {
    const isOn = start?.tools.includes(name) ?? false;
    return flag && (isOn || start?.withheld?.[name] === "flag") ? [[flag, isOn]] : [];
  });
}

/** Keeps what came from outside the run. */
function note(turn: CaseTurn, event: Event, run: Run, config: Config, contained: Stage["contained"]): void {
  if (event.type === "input.added" && !event.answers) turn.say += `\n\n${event.text}`;
  if (event.type === "context.recalled") turn.memory ??= event.text;
  if (event.type === "attachment.read")
    turn.files = [...(turn.files ?? []), { name: event.file.name, text: "text" in event ? event.text : undefined }];

  const call = "callId" in event ? run.calls.find(({ id }) => id === event.callId) : undefined;
  const stub = (name: string | undefined, answer: Stub) => {
    const tool = config.tools.get(name ?? "");
    if (!tool || contained(tool) || (isHarnessTool(tool) && tool.type !== CLIENT)) return;
    turn.stubs = { ...turn.stubs, [tool.name]: [turn.stubs?.[tool.name] ?? [], answer].flat() };
  };
  if (!call) return;
  if (event.type === "call.lookedUp")
    stub(config.tools.get(call.tool)?.lookup?.tool, event.ok ? { result: event.result } : { error: event.result });
  if (event.type === "approval.decided" && call.approval?.request.kind === "tool") {
    const decision = DECISIONS[event.status];
    if (decision) turn.decide = { ...turn.decide, [call.tool]: [turn.decide?.[call.tool] ?? [], decision].flat() };
  }
  // A flow waits for a person to say what came of a lost call, and goes on as if the target had said so.
  if (event.type === "approval.decided" && call.approval?.request.kind === "outcome" && run.kind === "flow") {
    const lost = [turn.stubs?.[call.tool] ?? []].flat().findLast((each) => each.lost);
    const answer = event.status === "approved" ? { result: event.result ?? null } : { error: "It did not happen." };
    if (lost && event.status !== "withdrawn") delete Object.assign(lost, answer).lost;
  }
  if ("timedOut" in event && call.wait) turn.unanswered = [...(turn.unanswered ?? []), awaitedName(call)];
  if (event.type !== "call.finished") return;
  const awaited = call.wait?.for;
  if (awaited?.kind !== "signal") stub(call.tool, stubOf(call, event));
  else if (event.status === "ok") turn.signals = { ...turn.signals, [awaited.name]: event.result };
}

/** An effect's stub fits any arguments: the checks are about those, and a model words them anew each time. */
function stubOf({ started }: Call, { status, result, whole = result, problem }: Event<"call.finished">): Stub {
  const input = started?.effect === "read" ? unlessEmpty(started.input) : undefined;
  if (status === "unknown") return { lost: true };
  return status === "ok" || problem ? { input, result: whole } : { input, error: result };
}

/** Not its text, which a model never says the same way twice, nor bound arguments, which can hold an id or the time. */
function expectationsOf({ events, root }: Recording, config: Config | undefined): Expectations {
  const { calls, stopReason } = observe(events, root);
  const known = calls.filter(({ tool, parentCallId }) => config?.tools.has(tool) && !parentCallId);
  const best = [...new Set(calls.flatMap(({ retrieved }) => retrieved?.[0]?.document ?? []))];
  const expected = known.map(({ tool, input, verdict }) => ({
    tool,
    input: unlessEmpty(
      Object.fromEntries(
        Object.entries(isJsonObject(input) ? input : {}).filter(
          ([key]) => !Object.hasOwn(config?.tools.get(tool)?.bind ?? {}, key),
        ),
      ),
    ),
    verdict: verdict ?? undefined,
  }));
  const waits = events.findLast((event) => event.type === "run.waiting")?.for ?? [];
  const recurs =
    stopReason === "waiting" ? waits.some(({ kind }) => LASTING_WAITS.includes(kind)) : stopReason !== "cancelled";
  return {
    calls: known.length > 0 || calls.length === 0 ? expected : undefined,
    documents: best.length > 0 ? best : undefined,
    stopReason: recurs ? stopReason : undefined,
  };
}

function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
