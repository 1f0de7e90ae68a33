import { type EventType, type JsonObject, mapStrings, THEIR_REASON } from "@arreio/core";
import { and, between, eq, gte, inArray, or, sql } from "drizzle-orm";
import type { Orm, Transaction } from "../database/database.ts";
import { approvals, events, runs } from "../database/tables.ts";
import type { Renaming } from "./renaming.ts";

const ERASED = "[erased]";
/** A decision, and what may quote its reason: the call's result, and a flow's failure on its way to its caller. */
const QUOTING: EventType[] = ["approval.decided", "call.refused", "call.finished", "run.ended", "input.received"];

type Row = Pick<typeof events.$inferSelect, "sessionId" | "seq" | "body">;
/** Changes to the same event add up. */
type Rewrite = (event: Row, change: (body: Row["body"]) => Row["body"]) => void;

/** The one place where a journal is rewritten: what the user decided, cancelled or undid in other people's sessions. */
export async function eraseFromJournals({ orm, connection }: Transaction, names: Renaming): Promise<void> {
  const changed = new Map<string, Row>();
  const rewrite: Rewrite = (event, change) => {
    const key = `${event.sessionId}/${event.seq}`;
    const before = (changed.get(key) ?? event).body;
    const body = change(before);
    if (JSON.stringify(body) !== JSON.stringify(before)) changed.set(key, { ...event, body });
  };
  await decisions(orm, names, rewrite);
  await interventions(orm, names, rewrite);

  const rewrites = [...changed.values()];
  const ids = [...new Set(rewrites.map(({ sessionId }) => sessionId))];
  await connection.query("update sessions set rewritten_seq = seq where id = any($1)", [ids]);
  await connection.query("delete from snapshots where session_id = any($1)", [ids]);
  for (const { sessionId, seq, body } of rewrites) {
    await orm
      .update(events)
      .set({ body })
      .where(and(eq(events.sessionId, sessionId), eq(events.seq, seq)));
  }
}

async function decisions(orm: Orm, names: Renaming, rewrite: Rewrite): Promise<void> {
  const decided = await orm
    .update(approvals)
    .set({ decidedBy: names.alias })
    .where(eq(approvals.decidedBy, names.user))
    .returning();
  for (const { sessionId, decidedSeq } of decided) {
    const [decision, ...later] = await orm
      .select()
      .from(events)
      .where(and(eq(events.sessionId, sessionId), gte(events.seq, decidedSeq ?? 0), inArray(events.type, QUOTING)))
      .orderBy(events.seq);
    if (!decision) continue;
    const { reason, by, ...rest } = decision.body;
    rewrite(decision, () => ({ ...rest, by: names.actor(`${by}`), user: names.alias }));
    if (!reason) continue;

    const erased = (text: string) => text.replaceAll(`${THEIR_REASON}${reason}`, `${THEIR_REASON}${ERASED}`);
    for (const event of later) {
      rewrite(event, (body) => {
        const after = mapStrings(body as JsonObject, erased) as JsonObject;
        return JSON.stringify(after) === JSON.stringify(body) ? body : { ...after, excerpt: undefined };
      });
    }
  }
}

async function interventions(orm: Orm, names: Renaming, rewrite: Rewrite): Promise<void> {
  const found = await orm
    .select({ sessionId: events.sessionId, seq: events.seq, body: events.body })
    .from(runs)
    .innerJoin(events, and(eq(events.sessionId, runs.sessionId), between(events.seq, runs.firstSeq, runs.lastSeq)))
    .where(
      and(
        eq(events.runId, runs.id),
        or(eq(runs.kind, "undo"), sql`${runs.stopReason} is distinct from 'completed'`),
        inArray(events.type, ["stop.requested", "input.received"]),
        names.mayBeIn(events.body),
      ),
    );
  const renamed = (act: { by?: string } | undefined) => (act?.by ? { ...act, by: names.actor(act.by) } : act);
  for (const event of found)
    rewrite(event, (body) => ({ ...renamed(body), undo: renamed(body.undo as { by: string } | undefined) }));
}
