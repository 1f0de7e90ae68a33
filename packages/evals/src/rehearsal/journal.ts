import type { JournalEvent } from "@arreio/core";
import type { Head, Journal, Ledger, SessionRef, Signal, Write } from "@arreio/runtime";

const NOTHING_SPENT = { day: 0, month: 0 };

/** What one session knows of its tenant when it is alone there. No real `once` key, signal or budget is touched. */
class MemoryLedger implements Ledger {
  readonly signals = new Map<string, Signal["outcome"]>();
  readonly #holders = new Map<string, string>();

  async heldByOthers(keys: string[], callId: string): Promise<boolean> {
    return keys.some((key) => (this.#holders.get(key) ?? callId) !== callId);
  }

  async hold(keys: string[], callId: string): Promise<boolean> {
    if (await this.heldByOthers(keys, callId)) return false;
    for (const key of keys) this.#holders.set(key, callId);
    return true;
  }

  async free(callIds: string[]): Promise<void> {
    for (const [key, holder] of this.#holders) if (callIds.includes(holder)) this.#holders.delete(key);
  }

  async takeSignal(topic: string): Promise<Signal["outcome"] | undefined> {
    const outcome = this.signals.get(topic);
    this.signals.delete(topic);
    return outcome;
  }

  /** The session's own doubts are in its state. */
  inDoubt = async () => false;
  spending = async () => ({ tenant: NOTHING_SPENT, user: NOTHING_SPENT });
  stopWaiting = async () => {};
  hasCredential = async () => true;
  hasRoom = async () => true;
  keepCredentials() {}
  dropCredentials() {}
  charge() {}
  addEffect() {}
  settleEffect() {}
}

/** The journal of one session that is thrown away. It leaves no job, so no webhook, channel or timer hears of it. */
export class MemoryJournal implements Journal {
  readonly events: JournalEvent[] = [];
  readonly ledger = new MemoryLedger();
  #driver: string | null = null;
  #writes: Promise<unknown> = Promise.resolve();

  async read(_session: SessionRef, seq: number, limit: number): Promise<JournalEvent[]> {
    return this.events.slice(seq - 1, seq - 1 + limit);
  }

  write(_session: SessionRef, seq: number, decide: (head: Head) => Promise<Write>): Promise<void> {
    const write = this.#writes.then(async () => {
      const head = { unseen: this.events.slice(seq), driver: this.#driver, ledger: this.ledger };
      const { events, driving } = await decide(head);
      this.events.push(...events);
      if (driving.type === "claim") this.#driver = driving.driver;
      else if (driving.type === "release" || driving.type === "enqueue") this.#driver = null;
    });
    this.#writes = write.catch(() => {});
    return write;
  }

  offer = async () => undefined;
  heads = async () => new Map<string, number>();
}
