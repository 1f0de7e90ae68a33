import type { CallStatus, Spending } from "@arreio/core";
import {
  type Bearer,
  type Ledger,
  type SealedCredential,
  type SentEffect,
  type SessionRef,
  type Signal,
  topicOfCredential,
  type Waiter,
} from "@arreio/runtime";
import type { Connection } from "../database/backend.ts";
import type { Transaction } from "../database/database.ts";
import { keepCredential, readCredentials } from "./credentials.ts";
import { charge, readSpending } from "./spending.ts";
import { ADD_WAITER, LOCK_TOPIC, TAKE_SIGNAL } from "./waiters.ts";

const LOCK_ROOM = "select pg_advisory_xact_lock(hashtextextended('room:' || $1, 0))";
const DRIVEN = "select from arreio.leases where tenant_uid = $1 limit $2";
const ADD_EFFECT = "insert into effects (call_id, tool, at, business_key, approver) values ($1, $2, $3, $4, $5)";

/** The ledger, as one session's write sees it. */
export class PostgresLedger implements Ledger {
  readonly #tx: Transaction;
  readonly #connection: Connection;
  readonly #tenant: SessionRef["tenant"];
  readonly #sessionId: string;

  constructor(tx: Transaction, { tenant, id }: SessionRef) {
    this.#tx = tx;
    this.#connection = tx.connection;
    this.#tenant = tenant;
    this.#sessionId = id;
  }

  inDoubt(user: string, tool: string): Promise<boolean> {
    return this.#any(
      "select from approvals where user_id = $1 and tool = $2 and status = 'pending' and kind = 'outcome'",
      [user, tool],
    );
  }

  heldByOthers(keys: string[], callId: string): Promise<boolean> {
    return this.#any("select from once where key = any($1) and call_id <> $2", [keys, callId]);
  }

  async hold(keys: string[], callId: string): Promise<boolean> {
    // The insert waits for any other transaction that is taking the same key.
    const insert = "insert into once select unnest($1::text[]), $2 on conflict do nothing returning key";
    const taken = (await this.#connection.query(insert, [keys.toSorted(), callId], "array")).flat();
    if (taken.length === keys.length) return true;
    // An earlier attempt of this call may hold the rest.
    const own = await this.#connection.query("select from once where key = any($1) and call_id = $2", [keys, callId]);
    if (own.length === keys.length) return true;
    await this.#connection.query("delete from once where key = any($1)", [taken]);
    return false;
  }

  async free(callIds: string[]): Promise<void> {
    await this.#connection.query("delete from once where call_id = any($1)", [callIds]);
  }

  async takeSignal(
    topic: string,
    user: string,
    waiter?: Omit<Waiter, "sessionId">,
  ): Promise<Signal["outcome"] | undefined> {
    this.#connection.query(LOCK_TOPIC, [topic]);
    const [signal] = (await this.#connection.query(TAKE_SIGNAL, [topic, user])) as Pick<Signal, "outcome">[];
    if (!signal && waiter)
      this.#connection.query(ADD_WAITER, [waiter.callId, topic, user, this.#sessionId, waiter.runId]);
    return signal?.outcome;
  }

  keepCredentials(bearer: Bearer, credentials: SealedCredential[]): void {
    for (const credential of credentials)
      keepCredential(this.#connection, { ...bearer, sessionId: this.#sessionId }, credential);
  }

  dropCredentials(except: string[]): void {
    this.#connection.query("delete from credentials where session_id = $1 and run_id <> all($2)", [
      this.#sessionId,
      except,
    ]);
  }

  async hasCredential(bearer: Bearer, name: string, now: number, waiter: Omit<Waiter, "sessionId">): Promise<boolean> {
    const topic = topicOfCredential(bearer.user, name);
    this.#connection.query(LOCK_TOPIC, [topic]);
    if ((await readCredentials(this.#connection, bearer, [name], now)).length > 0) return true;
    this.#connection.query(ADD_WAITER, [waiter.callId, topic, bearer.user, this.#sessionId, waiter.runId]);
    return false;
  }

  async hasRoom(cap: number): Promise<boolean> {
    const { uid } = this.#tenant;
    this.#tx.leave();
    this.#connection.query(LOCK_ROOM, [uid]);
    const driven = this.#connection.query(DRIVEN, [uid, cap]);
    this.#tx.enter(this.#tenant);
    return (await driven).length < cap;
  }

  spending(user: string, day: string, tenantWide: boolean): Promise<Spending> {
    return readSpending(this.#connection, user, day, tenantWide);
  }

  charge(user: string, day: string, usd: number): void {
    charge(this.#connection, this.#sessionId, user, day, usd);
  }

  async stopWaiting(callIds: string[]): Promise<void> {
    await this.#connection.query("delete from waiters where call_id = any($1)", [callIds]);
  }

  addEffect({ callId, tool, at, businessKey, approver }: SentEffect): void {
    const key = businessKey === undefined ? null : JSON.stringify([businessKey]);
    this.#connection.query(ADD_EFFECT, [callId, tool, new Date(at).toISOString(), key, approver ?? null]);
  }

  settleEffect(callId: string, status: CallStatus): void {
    this.#connection.query("update effects set status = $2 where call_id = $1", [callId, status]);
  }

  async #any(text: string, params: unknown[]): Promise<boolean> {
    return (await this.#connection.query(`${text} limit 1`, params)).length > 0;
  }
}
