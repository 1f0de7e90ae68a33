import { newReplay, replay } from "@arreio/contract";
import { invalidField, nextCursorOf, notFound, type Past, pageRequest, route, UUID } from "@arreio/runtime";
import { type Findings, replaySession } from "./session.ts";

const SESSIONS_PER_REQUEST = 50;

export const replayRoute = route({
  method: "POST",
  path: "/replay",
  access: "admin",
  tag: "evals",
  summary: "Rebuild past requests, and judge past calls by another config",
  description: `It calls no model and changes nothing. Each request covers ${SESSIONS_PER_REQUEST} sessions, newest first.`,
  body: newReplay,
  response: replay,
  async handle({ body: { config, cursor, runId, ...filter }, signal, ...request }) {
    const [filtered] = Object.keys(filter);
    if (runId !== undefined && filtered) throw invalidField(filtered, "cannot stand beside runId");
    const past = remembering(request.past());
    const candidate = config === undefined ? undefined : await past.config(config);
    const page = pageRequest({ limit: SESSIONS_PER_REQUEST, cursor }, UUID);
    const found = runId === undefined ? await past.sessions(filter, page) : await sessionOf(past, runId);

    const findings: Findings = { runs: 0, requests: 0, mismatches: [], calls: 0, changes: [] };
    for (const { id, runs } of found.rows) {
      if (!signal.aborted) await replaySession({ past, candidate, findings }, id, runs);
    }
    return {
      ...findings,
      sessions: found.rows.length,
      sessionsLeft: found.left,
      nextCursor: nextCursorOf(found),
    };
  },
});

async function sessionOf(past: Past, runId: string) {
  const run = await past.run(runId);
  if (!run) throw notFound("run");
  return { rows: [{ id: run.sessionId, runs: [runId] }], left: 0 };
}

/** Each user is read once for a request. */
function remembering(past: Past): Past {
  const users = new Map<string, ReturnType<Past["user"]>>();
  return {
    ...past,
    user(id) {
      const user = users.get(id) ?? past.user(id);
      users.set(id, user);
      return user;
    },
  };
}
