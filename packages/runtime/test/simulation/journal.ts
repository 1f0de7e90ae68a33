import { Unavailable } from "../../src/index.ts";
import { ledgerOf, Transaction } from "./database.ts";

/** One process's way to the database, with the semantics of the store's journal. */
export function journalOf(process, { world, db, enqueue }) {
  /** `work` says whether to commit. */
  async function transaction(work) {
    await process.connect();
    const tx = new Transaction(db);
    process.transactions.add(tx);
    try {
      if (!(await work(tx))) return;
      await process.connect();
      process.transactions.delete(tx);
    } finally {
      if (process.transactions.delete(tx)) tx.end();
    }
    if (world.fault("commit landed unanswered", process.faultOdds * 2)) {
      world.after(world.between(0, 300), () => tx.commit());
      throw new Unavailable("The connection broke during the commit.");
    }
    tx.commit();
    await process.hop();
  }

  function land(session, { events, driving }) {
    const row = db.sessions.get(session.id);
    for (const event of events) {
      row.events.push(event);
      if (event.type === "approval.requested") db.approvals.set(event.approvalId, event);
      if (event.type === "approval.decided") db.approvals.delete(event.approvalId);
      if (event.type === "run.waiting" && event.until !== undefined) enqueue({ session, due: event.until });
    }
    if (driving.type === "claim") {
      row.driver = driving.driver;
      db.leases.set(session.id, { session, driver: driving.driver });
    } else if (driving.type === "nudge") {
      if (db.leases.has(session.id)) db.leases.get(session.id).nudged = true;
    } else if (driving.type !== "unchanged") {
      row.driver = null;
      db.leases.delete(session.id);
    }
    if (driving.type === "enqueue") enqueue({ session });
  }

  return {
    async read(session, seq, limit) {
      await process.connect();
      const events = db.sessions.get(session.id).events.slice(seq - 1, seq - 1 + limit);
      await process.hop();
      return events;
    },

    write: (session, seq, decide, receipt) =>
      transaction(async (tx) => {
        await tx.claim(receipt);
        await tx.lock(`session ${session.id}`);
        await process.hop();
        const row = db.sessions.get(session.id);
        const { driver } = row;
        const ledger = ledgerOf(db, tx, session.id, () => process.connect());
        const decided = await decide({ unseen: row.events.slice(seq), driver, ledger });
        const write = { ...decided, events: JSON.parse(JSON.stringify(decided.events)) };
        tx.change(() => {
          if (receipt && write.receiptResult !== undefined) db.receipts.set(receipt.key, write.receiptResult);
          land(session, write);
          for (const watch of db.watchers) watch(row, write, { process, driver });
          // The worst moment of all: an intent is committed, and its effect has not left.
          if (write.events.some(({ effect = "read" }) => effect !== "read") && world.chance(0.1)) process.suffer();
        });
        return true;
      }),

    async offer(_tenant, signal, except, receipt) {
      let found;
      await transaction(async (tx) => {
        await tx.claim(receipt);
        await tx.lock(`topic ${signal.topic}`);
        await process.hop();
        found = [...db.waiters.values()].find(
          ({ topic, user, callId }) =>
            topic === signal.topic && user === (signal.user ?? user) && !except.includes(callId),
        );
        tx.change(() => db.signals.push(signal));
        return !found;
      });
      return found;
    },

    async heads(_tenant, sessionIds) {
      await process.connect();
      return new Map(sessionIds.map((id) => [id, db.sessions.get(id).events.length]));
    },
  };
}
