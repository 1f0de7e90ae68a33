import {
  type Signal,
  type TenantRef,
  type TenantTransaction,
  type TransactionOptions,
  topicOf,
  type WakeUp,
} from "@arreio/runtime";
import { and, eq, sql } from "drizzle-orm";
import { v7 } from "uuid";
import type { Database, Transaction } from "../database/database.ts";
import { amendReceipt, claimReceipt } from "../database/receipts.ts";
import { audit, proposals, tenants, users } from "../database/tables.ts";
import type { Jobs, SectionTask } from "../jobs/jobs.ts";
import { findWaiter, keepSignal } from "../journal/waiters.ts";

/** Transactions in one tenant, which may also outdate its caches and leave it tasks. */
export class Changes {
  readonly #db: Database;
  readonly #jobs: Jobs;

  constructor(db: Database, jobs: Jobs) {
    this.#db = db;
    this.#jobs = jobs;
  }

  /** `work` is given the transaction twice: as capabilities see it, and as the store does. */
  make<Result>(
    tenant: TenantRef,
    work: (change: TenantTransaction, tx: Transaction) => Promise<Result>,
    { receipt, exclusive }: TransactionOptions = {},
  ): Promise<Result> {
    const thisTenant = eq(tenants.uid, tenant.uid);
    return this.#db.inTenant(tenant, async (tx) => {
      const { orm } = tx;
      if (exclusive) {
        tx.leave();
        tx.send(orm.select({ id: tenants.id }).from(tenants).where(thisTenant).for("update"));
        tx.enter(tenant);
      }
      await claimReceipt(tx, receipt);

      const tasks: SectionTask[] = [];
      const signals: Signal[] = [];
      let outdated = false;
      const change: TenantTransaction = {
        query: <Row>(text: string, params: unknown[] = []) => tx.connection.query(text, params) as Promise<Row[]>,
        amendReceipt: (result) => amendReceipt(tx, receipt, result),
        addUser: (id) => tx.send(orm.insert(users).values({ id }).onConflictDoNothing()),
        audit: (actor, action, target, detail = {}) =>
          tx.send(orm.insert(audit).values({ actor, action, target, detail })),
        propose(proposal) {
          const id = v7();
          tx.send(orm.insert(proposals).values({ id, ...proposal }));
          return id;
        },
        withdraw(subjectId) {
          const pending = and(eq(proposals.subjectId, subjectId), eq(proposals.status, "pending"));
          tx.send(orm.update(proposals).set({ status: "withdrawn", decidedAt: sql`now()` }).where(pending));
        },
        addTask: (section, task) => void tasks.push({ ...task, section }),
        settleConsent(callId, refusal) {
          const outcome = { status: refusal === undefined ? "ok" : "error", result: refusal ?? null } as const;
          signals.push({ topic: topicOf({ kind: "consent" }, callId), outcome });
        },
        outdate() {
          outdated = true;
        },
      };
      const result = await work(change, tx);

      const wakeUps: WakeUp[] = [];
      // A run takes its topics in the order of its calls, which is that of their ids.
      for (const signal of signals.toSorted((a, b) => (a.topic < b.topic ? -1 : 1))) {
        const waiter = await findWaiter(tx.connection, signal, []);
        keepSignal(tx.connection, signal);
        if (waiter) wakeUps.push({ session: { tenant, id: waiter.sessionId }, run: waiter.runId });
      }

      if (outdated || tasks.length + wakeUps.length > 0) tx.leave();
      if (outdated)
        tx.send(
          orm
            .update(tenants)
            .set({ revision: sql`${tenants.revision} + 1` })
            .where(thisTenant),
        );
      await this.#jobs.addTasks(tx, tenant, tasks);
      await this.#jobs.wake(tx, wakeUps);
      return result;
    });
  }
}
