import {
  type Attachment,
  type Draft,
  endRun,
  type Given,
  layered,
  mayUseAgent,
  type Notices,
  pendingQuestion,
  type Run,
  rootOf,
  type State,
  screen,
  type Tier,
} from "@arreio/core";
import type { Batch } from "./batch.ts";
import { isSameContext, requireFit, screenContext } from "./given.ts";
import { requestStop } from "./plan/children.ts";
import { endCall } from "./plan/end-call.ts";
import type { SealedCredential } from "./ports/ledger.ts";
import type { Rules } from "./rules.ts";

export const MAX_OPEN_RUNS = 100;
/** Messages that a run can hold for its next step. Further ones queue. */
const MAX_STEERED = 20;

export const WHEN_BUSY = ["queue", "steer", "interrupt", "reject"] as const;
export type WhenBusy = (typeof WHEN_BUSY)[number];

export interface Input extends Given {
  /** For the run that it starts, if it does not join one. */
  runId: string;
  agent: string;
  user: string;
  text: string;
  attachments?: Attachment[];
  tier?: Tier;
  whenBusy: WhenBusy;
  traceparent?: string;
  credentials?: SealedCredential[];
}

/** The session has `MAX_OPEN_RUNS` already. */
export class TooManyRuns extends Error {}

/** The session is busy, and the input said to reject it then. */
export class Busy extends Error {}

export class SessionClosed extends Error {}

/** What the input rules masked is gone from `text`, and so is never stored. */
type ScreenedInput = Input & { redacted?: string[]; blocked?: { rule: string; notices?: Notices } };

/** A message goes to the agent that the session was handed to, for as long as its user may use that one. */
export function screenInput({ present }: Rules, { session }: State, input: Input): ScreenedInput {
  const agent = session.agent && mayUseAgent(present.config, present.user, session.agent) ? session.agent : input.agent;
  const answering = present.config.agents.get(agent);
  const { guardrails, notices } = answering ?? {};
  // A client knows of the agent that it opened the session with, and so that one's schema holds.
  if (input.context || input.clientContext) requireFit(present.config.agents.get(input.agent), layered(session, input));
  const [given, ruleOfContext] = screenContext(answering, input);
  const { text, redacted, blocked: rule = ruleOfContext } = screen(guardrails?.input ?? [], input.text);
  return {
    ...input,
    ...layered(session, given),
    agent,
    text,
    redacted: redacted.length > 0 ? redacted : undefined,
    blocked: rule ? { rule, notices } : undefined,
  };
}

/** Adds a message to a session, and says where it went: to a run that asked for it, to the current run or to a new one. */
export function addInput(batch: Batch, input: ScreenedInput): { runId: string; seq: number } {
  const { runId, agent, user, text, attachments, redacted, tier, traceparent, whenBusy, blocked } = input;
  const { status } = batch.state.session;
  if (status === "closed") throw new SessionClosed();
  const received = {
    type: "input.received",
    runId,
    kind: "agent",
    agent,
    user,
    text,
    attachments,
    redacted,
    tier,
    traceparent,
    context: input.context,
    clientContext: input.clientContext,
  } as const;
  const place = (event: Draft) => {
    batch.add(event);
    return { runId: event.runId, seq: batch.seq };
  };

  // It gets a run of its own that never starts, so it reaches no model and disturbs no other run.
  if (blocked) {
    const placed = place(received);
    const stop = {
      reason: "blocked",
      code: "input_blocked",
      error: `The message matched the input rule "${blocked.rule}".`,
    } as const;
    batch.add(
      { type: "alert.raised", runId, kind: "input", rule: blocked.rule },
      ...endRun(batch.run(runId), stop, blocked.notices, status !== "open"),
    );
    return placed;
  }

  // The agent keeps quiet, so the run ends as soon as its turn comes.
  if (status !== "open") return place(roomFor(batch, received));

  const asking = batch.state.runs.findLast((run) => run.status !== "running" && pendingQuestion(run));
  const question = asking && pendingQuestion(asking);
  if (asking && question) {
    const placed = place({ type: "input.added", runId: asking.id, text, attachments, redacted, answers: question.id });
    batch.add(endCall(undefined, asking, question, { status: "ok", result: text }));
    batch.wake(asking.id);
    return { ...placed, runId: rootOf(batch.state, asking).id };
  }

  const current =
    batch.state.runs.find(({ status }) => status === "running") ??
    batch.state.runs.find(({ status }) => status === "queued") ??
    batch.state.runs.find(waitsForModel);
  if (current && whenBusy === "reject") throw new Busy();
  // Files take time to read, which the current run's answer should not wait for. And a run keeps its context.
  if (current && whenBusy === "steer" && !attachments && isSameContext(current, input) && takesSteering(current))
    return place({ type: "input.added", runId: current.id, text, redacted });

  const placed = place(roomFor(batch, received));
  // Neither an undo, nor a run that is queued to go on after a wait, is what the user means to interrupt.
  const root = current && !(current.status === "queued" && current.start) ? rootOf(batch.state, current) : undefined;
  if (whenBusy === "interrupt" && root?.kind === "agent" && current?.kind !== "undo")
    requestStop(batch, root, "cancelled", "interrupt");
  return placed;
}

/** Such a run is in the middle of answering, unlike one that waits for a person or for another system. */
function waitsForModel({ kind, status, calls }: Run): boolean {
  return kind === "agent" && status === "waiting" && calls.every(({ outcome }) => outcome);
}

export function roomFor(batch: Batch, input: Draft<"input.received">): Draft {
  if (batch.state.runs.length >= MAX_OPEN_RUNS) throw new TooManyRuns();
  return input;
}

/** A sub-agent does not talk with the user, and an intent is picked once for each message. */
function takesSteering({ kind, parent, start, stopRequested, steered }: Run): boolean {
  return kind === "agent" && !parent && !start?.intents && !stopRequested && steered.length < MAX_STEERED;
}
