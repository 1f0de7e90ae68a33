import {
  foldSession,
  isSessionEvent,
  type JournalEvent,
  NAME,
  NEW_SESSION,
  type Run,
  type SessionEvent,
} from "@arreio/core";
import type { Write } from "@arreio/runtime";
import type { Connection } from "../database/backend.ts";
import { frequent } from "../database/frequent.ts";
import { toRows } from "./event-rows.ts";

// Every turn runs these, so they are plain SQL: building them anew each time shows in its cost.
const INSERT_EVENTS = "insert into events (session_id, run_id, at, seq, version, type, body) values";
/** Of a commit. There is a statement for each number. */
const USUAL_EVENTS = 10;
const INSERT_RUN = frequent(`
  insert into runs (id, status, stop_reason, last_seq, input_tokens, output_tokens, cache_read_tokens,
    cache_write_tokens, cost_usd, ended_at, tools, session_id, kind, first_seq, created_at, parent_id)
  values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)`);
const UPDATE_RUN = frequent(`
  update runs set status = $2, stop_reason = $3, last_seq = $4, input_tokens = $5, output_tokens = $6,
    cache_read_tokens = $7, cache_write_tokens = $8, cost_usd = $9, ended_at = $10, tools = $11
  where id = $1`);
const INSERT_APPROVAL = `
  insert into approvals (id, session_id, call_id, kind, user_id, tool, deciders, requested_seq, status)
  values ($1, $2, $3, $4, $5, $6, $7, $8, 'pending')`;
const UPDATE_APPROVAL = "update approvals set status = $2, decided_seq = $3, decided_by = $4 where id = $1";
const UPDATE_STATUS = "update sessions set status = $2, closed = $3 where id = $1";
const AUDIT_ALERT = "insert into audit (actor, action, target, detail) values ('harness', 'security.alert', $1, $2)";

/** Sends a write's events, and what they change in the tables that index the journal. */
export function append(connection: Connection, sessionId: string, write: Pick<Write, "events" | "runs">): void {
  if (write.events.length === 0) return;
  const params: unknown[] = [sessionId];
  const tuples = toRows(write.events).map(({ runId, at, seq, version, type, body }) => {
    const values = [runId, at.toISOString(), seq, version, type, JSON.stringify(body)];
    return `($1, ${values.map((value) => `$${params.push(value)}`).join(", ")})`;
  });
  const insert = `${INSERT_EVENTS} ${tuples.join(", ")}`;
  connection.query(tuples.length <= USUAL_EVENTS ? frequent(insert) : insert, params);

  for (const event of write.events) {
    if (event.type === "approval.requested") {
      const { approvalId, callId, kind, user, tool, by, seq } = event;
      connection.query(INSERT_APPROVAL, [approvalId, sessionId, callId, kind, user, tool, by, seq]);
    } else if (event.type === "approval.decided") {
      connection.query(UPDATE_APPROVAL, [event.approvalId, event.status, event.seq, event.user ?? null]);
    } else if (event.type === "alert.raised") {
      connection.query(AUDIT_ALERT, [event.runId, JSON.stringify({ sessionId, kind: event.kind, rule: event.rule })]);
    } else if (isSessionEvent(event)) {
      indexSession(connection, sessionId, event);
    }
  }

  // The run that starts goes last, or the index would see two running at once.
  const runs = write.runs.toSorted((a, b) => Number(a.status === "running") - Number(b.status === "running"));
  for (const run of runs) {
    const own = write.events.filter((event) => event.runId === run.id && !isSessionEvent(event));
    const [first, last] = [own[0], own.at(-1)] as [JournalEvent, JournalEvent];
    const values = runValues(run, last);
    if (first.type !== "input.received") connection.query(UPDATE_RUN, values);
    else
      connection.query(INSERT_RUN, [
        ...values,
        sessionId,
        run.kind,
        first.seq,
        new Date(first.at).toISOString(),
        run.undo?.parent ?? run.parent?.runId ?? null,
      ]);
  }
}

function indexSession(connection: Connection, sessionId: string, event: SessionEvent): void {
  if (event.type === "session.handedOff") {
    connection.query("update sessions set active_agent = $2 where id = $1", [sessionId, event.agent]);
  } else if (event.type.startsWith("session.")) {
    const closed = event.type === "session.closed" && {
      reason: event.reason,
      from: event.from,
      at: new Date(event.at),
    };
    connection.query(UPDATE_STATUS, [
      sessionId,
      foldSession(NEW_SESSION, event).status,
      closed ? JSON.stringify(closed) : null,
    ]);
  }
}

function runValues({ id, status, stopReason, usage, costUsd, made, calls }: Run, last: JournalEvent): unknown[] {
  const tokens = [usage.inputTokens, usage.outputTokens, usage.cacheReadTokens, usage.cacheWriteTokens];
  const endedAt = status === "ended" ? new Date(last.at).toISOString() : null;
  // A model can ask for a tool by any text.
  const tools = [...new Set([...made, ...calls].map(({ tool }) => tool))].filter((tool) => NAME.test(tool));
  return [id, status, stopReason ?? null, last.seq, ...tokens, costUsd, endedAt, tools];
}
