import {
  asParent,
  bequest,
  type Call,
  CLIENT,
  type Draft,
  MAX_DEPTH,
  type Outcome,
  type Run,
  rootOf,
  type Sendable,
} from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Rules } from "../rules.ts";
import { endCall } from "./end-call.ts";

/** Carries out a hand-off, a delegation or a flow, or hands a call to the client, in the commit that holds its intent. */
export function carryOutCall(batch: Batch, rules: Rules, run: Run, callId: string, { tool, scope }: Sendable) {
  const call = batch.run(run.id).calls.find(({ id }) => id === callId) as Call;
  const end = (outcome: Outcome) => batch.add(endCall(rules, run, call, outcome));
  const { agent = run.agent } = tool;
  if (tool.type === "handoff") {
    handOff(batch, run, agent);
    return end({ status: "ok", result: `The conversation is now with the agent "${agent}", who answers from here.` });
  }
  if (tool.type === CLIENT) {
    if (batch.channel) return end({ status: "error", result: "This needs the user's app, and they are on a channel." });
    const until = batch.now + tool.timeout;
    return batch.add({ type: "call.waiting", runId: run.id, callId, for: { kind: "client" }, until });
  }

  const parent = asParent(run, callId);
  if (!parent) return end({ status: "denied", result: `Flows and sub-agents can nest only ${MAX_DEPTH} deep.` });
  const work: Pick<Draft<"input.received">, "kind" | "text" | "flow"> = tool.steps
    ? { kind: "flow", text: "", flow: { tool: tool.name, input: scope.input } }
    : { kind: "agent", text: `${scope.input.task}` };
  const { user, traceparent } = run;
  batch.add(
    { type: "call.waiting", runId: run.id, callId, for: { kind: "run" }, refused: true },
    { type: "input.received", runId: batch.newId(), agent, user, parent, traceparent, ...bequest(run), ...work },
  );
}

export function handOff(batch: Batch, run: Run, agent: string): void {
  batch.add({ type: "session.handedOff", runId: rootOf(batch.state, run).id, agent });
}
