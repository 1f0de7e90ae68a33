import {
  type Draft,
  dayOf,
  type Event,
  findRun,
  fold,
  holderOf,
  REQUESTER,
  type Run,
  type Spending,
  type State,
  undoneKey,
} from "@arreio/core";
import type { Clock } from "./ports/clock.ts";
import type { Moment, Write } from "./ports/journal.ts";
import type { Ledger } from "./ports/ledger.ts";

/** Events on their way to one commit, and the state that they lead to. */
export class Batch {
  state: State;
  readonly now: number;
  readonly newId: () => string;
  readonly events: Event[] = [];
  readonly moments: Moment[] = [];
  /** The runs whose status has changed, as they now stand. */
  readonly runs = new Map<string, Run>();

  /** The channel that the session is on, if any. */
  readonly channel: string | undefined;
  policyTimer: Write["policyTimer"];
  /** Who did this, if the audit log is to say. */
  audit: Write["audit"];

  readonly #ledger: Ledger;
  readonly #freed: string[] = [];
  readonly #undone: { callId: string; by: string }[] = [];
  readonly #doneWaiting: string[] = [];
  /** In USD, by day. A session has one user. */
  readonly #charges = new Map<string, { user: string; usd: number }>();

  constructor(state: State, clock: Clock, ledger: Ledger, channel?: string) {
    this.channel = channel;
    this.state = state;
    this.now = clock.now();
    this.newId = clock.newId;
    this.#ledger = ledger;
  }

  /** The `seq` of the last event added. */
  get seq(): number {
    return this.state.seq;
  }

  /** An open run, as the events so far have left it. */
  run(runId: string): Run {
    const run = findRun(this.state, runId);
    if (!run) throw new Error(`The run ${runId} is not open.`);
    return run;
  }

  add(...drafts: (Draft | Event)[]): void {
    for (const draft of drafts) {
      const event = { at: this.now, ...draft };
      const before = findRun(this.state, event.runId);
      this.#noteReleases(event, before);
      this.#noteEffect(event, before);
      if (before) this.#noteCharge(event, before);
      this.state = fold(this.state, event);
      this.events.push(event);
      this.moments.push({ event, run: before });
      const after = findRun(this.state, event.runId);
      const hasChanged = after?.status !== before?.status || event.type === "run.waiting";
      if (after && (hasChanged || this.runs.has(after.id))) this.runs.set(after.id, after);
    }
  }

  /** Queues a run for its session again, if it is waiting. */
  wake(runId: string): void {
    if (findRun(this.state, runId)?.status === "waiting") this.add({ type: "run.woken", runId });
  }

  /** The ledger, once it reflects the events so far. */
  async ledger(): Promise<Ledger> {
    await this.#tidy();
    return this.#ledger;
  }

  /** What has been spent today and this month, with the events so far. */
  async spending({ user, start }: Run, tenantWide: boolean): Promise<Spending> {
    const day = dayOf(this.now, start?.timezone);
    const stored = await this.#ledger.spending(user, day, tenantWide);
    const usd = this.#charges.get(day)?.usd ?? 0;
    const plusOwn = ({ day, month }: Spending["user"]) => ({ day: day + usd, month: month + usd });
    return { ...stored, tenant: plusOwn(stored.tenant), user: plusOwn(stored.user) };
  }

  /** Charges go last: they lock rows that other sessions want, and nothing must be waited for while those are held. */
  async close(): Promise<void> {
    await this.#tidy();
    const { session, runs } = this.state;
    if (session.hasCredentials && this.events.some(({ type }) => type === "run.ended"))
      this.#ledger.dropCredentials(runs.filter(({ status }) => status !== "ended").map(holderOf));
    for (const [day, { user, usd }] of this.#charges) if (usd !== 0) this.#ledger.charge(user, day, usd);
  }

  /** A step is charged to the day that it began on. One that a crash cuts off keeps what was reserved for it. */
  #noteCharge(event: Event, { user, start, openStep }: Run): void {
    const spent = "costUsd" in event ? (event.costUsd ?? 0) - (openStep?.reservedUsd ?? 0) : 0;
    const usd = event.type === "step.started" ? (event.reservedUsd ?? 0) : spent;
    if (usd === 0) return;
    const day = dayOf((openStep ?? event).at, start?.timezone);
    this.#charges.set(day, { user, usd: usd + (this.#charges.get(day)?.usd ?? 0) });
  }

  #noteEffect(event: Event, run: Run | undefined): void {
    if (!("callId" in event)) return;
    const { callId, at } = event;
    const call = run?.calls.find(({ id }) => id === callId);
    if (event.type === "call.started" && event.effect === "irreversible" && event.attempt === 1) {
      const decision = event.rule === "approval" ? call?.approval?.decision : undefined;
      // The record outlives its user, and so must not name them.
      const approver = decision?.as?.includes(REQUESTER) ? REQUESTER : decision?.by;
      this.#ledger.addEffect({ callId, tool: event.tool, at, businessKey: event.businessKey, approver });
    } else if (event.type === "call.finished" && call?.started?.effect === "irreversible") {
      this.#ledger.settleEffect(callId, event.status);
    } else if (event.type === "approval.decided" && this.#isAboutOutcome(event)) {
      this.#ledger.settleEffect(callId, event.status === "approved" ? "ok" : "error");
    }
  }

  #isAboutOutcome({ approvalId }: Event<"approval.decided">): boolean {
    return this.state.approvals.some((request) => request.approvalId === approvalId && request.kind === "outcome");
  }

  async #tidy(): Promise<void> {
    if (this.#freed.length > 0) await this.#ledger.free(this.#freed.splice(0));
    for (const { callId, by } of this.#undone.splice(0)) await this.#ledger.hold([undoneKey(callId)], by);
    if (this.#doneWaiting.length > 0) await this.#ledger.stopWaiting(this.#doneWaiting.splice(0));
  }

  /** A call keeps its `once` keys unless it is known not to have happened, or has been undone. */
  #noteReleases(event: Event, run: Run | undefined): void {
    if (event.type === "approval.decided") {
      const request = this.state.approvals.find(({ approvalId }) => approvalId === event.approvalId);
      if (request?.kind === "outcome") this.#noteVerdict(event.callId, event.status === "approved", request.undoes);
    } else if (event.type === "call.consented") {
      this.#doneWaiting.push(event.callId);
    } else if (event.type === "call.finished" || event.type === "call.failed" || event.type === "call.refused") {
      const call = run?.calls.find(({ id }) => id === event.callId);
      if (call?.wait) this.#doneWaiting.push(call.id);
      if (event.type === "call.failed" || event.status === "unknown" || !call?.started?.once) return;
      this.#noteVerdict(call.id, event.status === "ok", call.undoes);
    }
  }

  #noteVerdict(callId: string, happened: boolean, undoes: string | undefined): void {
    if (!happened) this.#freed.push(callId);
    if (!happened || !undoes) return;
    this.#freed.push(undoes);
    this.#undone.push({ callId: undoes, by: callId });
  }
}
