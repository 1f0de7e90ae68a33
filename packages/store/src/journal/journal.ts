import { EMPTY_STATE, type JournalEvent } from "@arreio/core";
import {
  type Driving,
  EVENTS_PER_SNAPSHOT,
  Gone,
  type Head,
  type Journal,
  type Receipt,
  type Rollup,
  type SessionRef,
  type Signal,
  type TenantRef,
  type Waiter,
  type WakeUp,
  type Write,
} from "@arreio/runtime";
import { and, between, desc, eq } from "drizzle-orm";
import type { Database, Transaction } from "../database/database.ts";
import { frequent } from "../database/frequent.ts";
import { amendReceipt, claimReceipt } from "../database/receipts.ts";
import { events } from "../database/tables.ts";
import type { Jobs } from "../jobs/jobs.ts";
import { type Subscription, tasksFor } from "../jobs/subscriptions.ts";
import { append } from "./append.ts";
import { fromRows } from "./event-rows.ts";
import { PostgresLedger } from "./ledger.ts";
import { readSnapshot, storeSnapshot } from "./snapshots.ts";
import { findWaiter, keepSignal } from "./waiters.ts";

/** The tenant's subscriptions come along, which spares most writes a second trip. */
const LOCK = frequent(`
  select seq, driver, channel, rewritten_seq as rewritten, (select json_agg(s) from subscriptions s) as subscriptions
  from sessions where id = $1 for no key update`);
const AUDIT = "insert into audit (actor, action, target, detail) values ($1, $2, $3, '{}')";
const MOVE_HEAD = frequent("update sessions set seq = $2, driver = $3 where id = $1");
const TAKE_LEASE = frequent(`
  insert into arreio.leases (session_id, tenant_id, tenant_uid, driver) values ($1, $2, $3, $4)
  on conflict (session_id) do update set driver = $4, nudged = false`);
const DROP_LEASE = frequent("delete from arreio.leases where session_id = $1");
const NUDGE = "update arreio.leases set nudged = true where session_id = $1";

type Locked = {
  seq: number;
  driver: string | null;
  channel: string | null;
  rewritten: number;
  subscriptions: Subscription[] | null;
};

class Found {
  readonly waiter: Waiter;

  constructor(waiter: Waiter) {
    this.waiter = waiter;
  }
}

export class PostgresJournal implements Journal {
  readonly #db: Database;
  readonly #jobs: Jobs;
  readonly #rollups: Rollup[];

  constructor(db: Database, jobs: Jobs, rollups: Rollup[]) {
    this.#rollups = rollups;
    this.#db = db;
    this.#jobs = jobs;
  }

  read(session: SessionRef, seq: number, limit: number): Promise<JournalEvent[]> {
    return this.#db.inTenant(session.tenant, (tx) => readEvents(tx, session.id, seq, seq + limit - 1));
  }

  write(session: SessionRef, seq: number, decide: (head: Head) => Promise<Write>, receipt?: Receipt): Promise<void> {
    return this.#db.inTenant(session.tenant, async (tx) => {
      const claimed = claimReceipt(tx, receipt);
      const [, [head]] = await Promise.all([claimed, tx.connection.query(LOCK, [session.id]) as Promise<Locked[]>]);
      if (!head) throw new Gone(`The session ${session.id} was deleted.`);
      if (head.seq < seq)
        throw new Error(`The journal of session ${session.id} has lost events. Restart this process.`);

      const stored = await startingState(tx, session.id, seq, head);
      const known = stored?.seq ?? seq;
      const unseen = head.seq > known ? await readEvents(tx, session.id, known + 1, head.seq) : [];
      const write = await decide({
        stored,
        unseen,
        driver: head.driver,
        channel: head.channel ?? undefined,
        ledger: new PostgresLedger(tx, session),
      });
      await this.#rollUp(tx, session.id, write, head);
      append(tx.connection, session.id, write);
      if (write.audit) tx.connection.query(AUDIT, [write.audit.actor, write.audit.action, session.id]);
      if (write.snapshot) storeSnapshot(tx.connection, session.id, write.snapshot);
      if (write.receiptResult !== undefined) amendReceipt(tx, receipt, write.receiptResult);

      const driver = driverAfter(write.driving, head.driver);
      if (write.events.length > 0 || driver !== head.driver) {
        tx.connection.query(MOVE_HEAD, [session.id, head.seq + write.events.length, driver]);
      }
      await this.#leaveWakeUps(tx, session, write, head);
    });
  }

  offer(tenant: TenantRef, signal: Signal, except: string[], receipt?: Receipt): Promise<Waiter | undefined> {
    // The receipt is locked first, as everywhere. Finding a waiter rolls back, leaving it to the write that delivers.
    return this.#db
      .inTenant(tenant, async (tx) => {
        await claimReceipt(tx, receipt);
        const waiter = await findWaiter(tx.connection, signal, except);
        if (waiter) throw new Found(waiter);
        keepSignal(tx.connection, signal);
        return undefined;
      })
      .catch((error) => {
        if (error instanceof Found) return error.waiter;
        throw error;
      });
  }

  async heads(tenant: TenantRef, sessionIds: string[]): Promise<Map<string, number>> {
    const text = "select id, seq from sessions where id = any($1)";
    const rows = await this.#db
      .inTenant(tenant, ({ connection }) => connection.query(text, [sessionIds], "array"))
      .catch((error) => {
        if (error instanceof Gone) return [];
        throw error;
      });
    return new Map(rows as [string, number][]);
  }

  async #rollUp(tx: Transaction, sessionId: string, { moments = [] }: Write, { subscriptions }: Locked) {
    const query = <Row>(text: string, params?: unknown[]) =>
      tx.connection.query(frequent(text), params) as Promise<Row[]>;
    const watchers = (subscriptions ?? []).filter(({ type }) => type === "commit").map(({ section }) => section);
    const lastStep = (runId: string) => readLastStep(tx, sessionId, runId);
    for (const rollup of this.#rollups) await rollup({ query }, { moments, watchers, lastStep });
  }

  async #leaveWakeUps(
    tx: Transaction,
    session: SessionRef,
    { driving, events, policyTimer, unparks }: Write,
    head: Locked,
  ) {
    const { driver: before, channel, subscriptions } = head;
    const timers: WakeUp[] = events.flatMap((event) =>
      event.type === "run.waiting" && event.until !== undefined ? { session, due: event.until } : [],
    );
    if (policyTimer) timers.push({ session, ...policyTimer });
    const tasks = tasksFor(subscriptions ?? [], channel, session.id, events);
    if (driving.type === "unchanged" && !unparks && timers.length === 0 && tasks.length === 0) return;
    tx.leave();
    await this.#jobs.addTasks(tx, session.tenant, tasks);
    await this.#jobs.wake(tx, timers, "timer");
    const { id, tenant } = session;
    if (driving.type === "claim") tx.connection.query(TAKE_LEASE, [id, tenant.id, tenant.uid, driving.driver]);
    else if (driving.type === "nudge") tx.connection.query(NUDGE, [id]);
    else if (before !== null && driving.type !== "unchanged") tx.connection.query(DROP_LEASE, [id]);
    if (driving.type === "enqueue") await this.#jobs.wake(tx, [{ session }]);
    if (driving.type === "park") await this.#jobs.park(tx, session, driving.since);
    if (unparks) this.#jobs.unpark(tx, tenant);
  }
}

/** What takes the place of the state that a writer has, which is as of `seq`. */
async function startingState({ connection }: Transaction, sessionId: string, seq: number, head: Locked) {
  if (seq > 0) return seq <= head.rewritten ? EMPTY_STATE : undefined;
  return head.seq >= EVENTS_PER_SNAPSHOT ? readSnapshot(connection, sessionId) : undefined;
}

function driverAfter(driving: Driving, before: string | null): string | null {
  if (driving.type === "claim") return driving.driver;
  return driving.type === "release" || driving.type === "enqueue" ? null : before;
}

async function readLastStep({ orm }: Transaction, sessionId: string, runId: string) {
  const steps = and(eq(events.sessionId, sessionId), eq(events.runId, runId), eq(events.type, "step.started"));
  const [step] = fromRows(await orm.select().from(events).where(steps).orderBy(desc(events.seq)).limit(1));
  return step?.type === "step.started" ? step : undefined;
}

async function readEvents({ orm }: Transaction, sessionId: string, first: number, last: number) {
  const range = and(eq(events.sessionId, sessionId), between(events.seq, first - 1, last));
  return fromRows(await orm.select().from(events).where(range).orderBy(events.seq)).filter(({ seq }) => seq >= first);
}
