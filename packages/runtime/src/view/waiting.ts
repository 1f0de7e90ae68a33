import type { PublicEvent } from "@arreio/contract";
import { childOf, type Decider, decidesAs, type Run, type State, type WaitingFor } from "@arreio/core";
import { waitsOf } from "../plan/waits.ts";
import { publicEvents } from "./public-events.ts";

export type AskedApproval = Extract<PublicEvent, { type: "approval.requested" }>;

export interface OpenWait extends WaitingFor {
  approval?: AskedApproval;
  /** Set if the reader may decide that. */
  isOwn?: boolean;
}

/** What a run that the user started, and its children, wait for now. */
export interface Waiting {
  runId: string;
  /** Nothing will happen in it until one of these ends. */
  isPaused: boolean;
  for: OpenWait[];
}

export function waitingIn(state: State, now: number, decider: Decider, seesAll: boolean): Waiting[] {
  const roots = state.runs.filter(({ parent, status }) => !parent && status !== "ended");
  return roots.map((root) => {
    const family = withChildren(state, root);
    const calls = family.flatMap(({ calls }) => calls);
    const isPaused = family.every(({ status }) => status === "waiting");
    const waits = isPaused ? (root.waitingFor ?? []) : calls.flatMap((call) => waitsOf(call, now));
    const described = (wait: WaitingFor): OpenWait => {
      const request = state.approvals.find(({ approvalId }) => approvalId === wait.id);
      if (!request) return wait;
      const approval = publicEvents({ ...request, seq: 0 }, seesAll)[0] as AskedApproval;
      return { ...wait, approval, isOwn: request.kind === "tool" && decidesAs(request, decider).length > 0 };
    };
    return { runId: root.id, isPaused, for: waits.map(described) };
  });
}

function withChildren(state: State, run: Run): Run[] {
  const child = childOf(state, run);
  return child ? [run, ...withChildren(state, child)] : [run];
}
