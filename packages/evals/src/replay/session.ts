import type { Replay } from "@arreio/contract";
import { type Config, type Event, findRun, rebuild, withMembers } from "@arreio/core";
import type { Past } from "@arreio/runtime";
import { bringsOutside, differ, firstVerdict, judge, type PastCall } from "./judge.ts";

export type Findings = Pick<Replay, "runs" | "requests" | "mismatches" | "calls" | "changes">;

export interface Replaying {
  past: Past;
  candidate: Config | undefined;
  /** It grows with each session. */
  findings: Findings;
}

/** Goes through a session's journal once, for `runIds` and the runs below them. */
export async function replaySession(replaying: Replaying, sessionId: string, runIds: string[]): Promise<void> {
  const { past, candidate, findings } = replaying;
  const wanted = new Set(runIds);
  /** As the candidate would have had it. */
  let untrusted = false;

  for await (const [event, state] of past.relive(sessionId)) {
    if (event.type === "input.received" && event.parent && wanted.has(event.parent.runId)) wanted.add(event.runId);
    // A fork brings only the fact, and not the calls behind it.
    if (state.seq === 1) untrusted ||= state.history.untrusted;
    const run = findRun(state, event.runId);
    if (run?.start && wanted.has(run.id)) {
      const pinned = await past.config(run.start.configVersion);
      if (event.type === "step.started") {
        const { problem } = rebuild(pinned, state, event);
        findings.requests++;
        if (problem) findings.mismatches.push({ ...about(sessionId, event), step: event.step, problem });
      }
      const call = candidate && firstVerdict(event, run, state.history.untrusted);
      if (call) await judgeAgain(replaying, { sessionId, event, pinned, candidate, untrusted }, call);
    }
    if (candidate) untrusted ||= bringsOutside(event, withMembers(candidate, run?.members));
  }
  findings.runs += wanted.size;
}

type Place = { sessionId: string; event: Event; pinned: Config; candidate: Config; untrusted: boolean };

/**
 * Attributes, flags and variables are in no journal, so the present ones stand in. What they alone would change is left
 * out: a call is listed only if its own config, given the same facts, says something else than the candidate does.
 */
async function judgeAgain({ past, findings }: Replaying, place: Place, pastCall: PastCall): Promise<void> {
  const { sessionId, event, pinned, candidate, untrusted } = place;
  const { run, call, recorded, circumstances } = pastCall;
  const { roles: own, attributes } = await past.user(run.user);
  const then = run.start?.roles ?? [];
  const followsDefaults = !own && `${then}` === `${pinned.defaultRoles}`;
  const facts = (roles: string[], config: Config) => ({
    flags: past.flags,
    vars: past.vars(config),
    user: { id: run.user, roles, attributes },
    session: { id: sessionId, agent: run.agent },
    now: event.at,
  });

  const roles = followsDefaults ? candidate.defaultRoles : then;
  const after = judge(
    { ...pastCall, circumstances: { ...circumstances, untrusted } },
    candidate,
    pinned,
    facts(roles, candidate),
  );
  findings.calls++;
  if (!differ(after, recorded) || !differ(after, judge(pastCall, pinned, pinned, facts(then, pinned)))) return;
  const { id: callId, tool, input } = call;
  const who = { user: run.user, agent: run.agent };
  findings.changes.push({ ...about(sessionId, event), callId, ...who, tool, input, before: recorded, after });
}

function about(sessionId: string, { runId, at }: Event) {
  return { runId, sessionId, at: new Date(at).toISOString() };
}
