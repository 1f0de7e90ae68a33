import { AlreadySettled, Busy, parsePlaced, topicOf, WHEN_BUSY } from "../../src/index.ts";
import { ORDERS } from "./models.ts";
import { MAX_TRANSIT_MS } from "./target.ts";
import { CALLBACK_TIMEOUT_MS, USERS } from "./tenant.ts";

/** Users, approvers and other systems. They keep what they were told, for the oracles to hold the journal to. */
export class People {
  messages = [];
  signals = [];
  rulings = [];
  /** Things that someone is yet to do. */
  plans = 0;

  constructor({ world, db, cluster, tenant, target }) {
    Object.assign(this, { world, db, cluster, tenant, target });
    db.watchers.push((row, { events }) => {
      for (const event of events) this.#react(row, event);
    });
    target.onCallback = (callId, outcome) => {
      const delayMs = world.chance(0.2) ? CALLBACK_TIMEOUT_MS : 0;
      for (const _ of world.chance(0.2) ? [1, 2] : [1]) this.later(() => this.#callBack(callId, outcome), delayMs);
    };
  }

  /** Most things happen at once, where they race with whatever set them off. */
  later(act, leastMs = 0) {
    const { world } = this;
    this.plans++;
    world.spawn(async () => {
      await world.sleep(leastMs + world.between(0, world.pick([10, 300, 3_000, 25_000])));
      await act();
      this.plans--;
    });
  }

  async say({ ref, user, agent }, whenBusy = this.world.pick(WHEN_BUSY)) {
    const { world } = this;
    const input = {
      runId: world.newId("run"),
      agent,
      user,
      text: `<${world.newId("message")}>${world.pick(["", " Compare them."])}`,
      attachments: world.chance(0.2) ? [{ id: world.newId("file"), name: "slip.pdf" }] : undefined,
      whenBusy,
    };
    const background = world.chance(0.3);
    const answer = await this.#request((runtime, receipt) => runtime.accept(ref, input, { background, receipt }), Busy);
    if (answer.error) world.reach("rejected as busy");
    const message = { ref, text: input.text, placed: answer.repeated ? parsePlaced(answer.repeated) : answer.value };
    this.messages.push(message);
    return message;
  }

  async signal(key = this.world.pick(ORDERS)) {
    const { world } = this;
    const outcome = { status: "ok", result: world.newId("signal") };
    const user = world.chance(0.3) ? world.pick(USERS) : undefined;
    const signal = { topic: topicOf({ kind: "signal", name: "paid", key }), key, user, outcome };
    const { value } = await this.#request((runtime, receipt) => runtime.signal(this.#tenantRef, signal, receipt));
    world.reach(value ? "signal woke a run" : "signal kept");
    this.signals.push(signal);
  }

  async takeOverForAWhile({ ref, user, agent }) {
    await this.#request((runtime) => runtime.takeOver(ref, { user, agent }, "staff"));
    await this.world.sleep(this.world.between(0, 10_000));
    await this.#request((runtime) => runtime.handBack(ref, { user, agent }, "staff"));
  }

  changeSomething() {
    const { world, tenant, target } = this;
    world.pick([
      () => tenant.change({ [world.pick(USERS)]: world.pick(["clerk", "viewer", "viewer", "manager"]) }),
      () => tenant.change({ email: world.chance(0.3) }),
      () => target.balance++,
    ])();
  }

  get #tenantRef() {
    return this.db.sessions.values().next().value.ref.tenant;
  }

  #react(row, event) {
    const { world } = this;
    const sometimes = (odds, act, leastMs) => world.stormy && world.chance(odds) && this.later(act, leastMs);
    const firstSeq = () => row.events.find(({ runId }) => runId === event.runId).seq;
    const cancel = () => this.#request((runtime) => runtime.cancel(row.ref, event.runId, firstSeq(), row.user));

    if (["input.received", "call.started", "run.waiting", "run.woken"].includes(event.type)) sometimes(0.05, cancel);
    if (event.type === "call.waiting" && event.for.kind === "user") sometimes(0.6, () => this.say(row));
    if (event.type === "call.waiting" && event.for.kind === "signal") sometimes(0.6, () => this.signal(event.for.key));
    if (event.type === "run.ended" && row.events.some(({ runId, undoable }) => undoable && runId === event.runId)) {
      const run = { runId: event.runId, firstSeq: firstSeq(), by: row.user };
      const background = world.chance(0.5);
      const undo = () => this.#request((runtime, receipt) => runtime.undo(row.ref, run, { background, receipt }));
      for (const odds of [0.4, 0.2]) sometimes(odds, undo);
    }
    if (event.type === "approval.requested") {
      sometimes(0.15, () => this.changeSomething());
      // Nobody can say what became of a request while it is still on its way.
      const leastMs = event.kind === "outcome" ? MAX_TRANSIT_MS + 1 : 0;
      sometimes(
        0.8,
        () => Promise.all([0.9, 0.4].map((odds) => world.chance(odds) && this.#rule(row, event))),
        leastMs,
      );
    }
  }

  /** Outcomes are answered truthfully. */
  #rule(row, { approvalId, kind, callId, undoes, by }) {
    const { world, target } = this;
    if (kind === "tool") return this.#decide(row, approvalId, world.chance(0.8), by[0] ?? "admin");
    const byHand = undoes && !target.effects.has(callId) && world.chance(0.3);
    if (byHand) target.undoByHand(undoes);
    return this.#decide(row, approvalId, byHand || target.effects.has(callId), "admin");
  }

  async #decide({ ref }, approvalId, yes, role) {
    const actor = this.world.newId(role);
    const ruling = { approvalId, yes, actor, decider: { user: actor, roles: [role] }, result: { seen: true } };
    const { error } = await this.#request((runtime, receipt) => runtime.decide(ref, ruling, receipt), AlreadySettled);
    if (error) this.world.reach("ruling came second");
    this.rulings.push({ ...ruling, ref, won: !error });
  }

  /** As the server's route does it. */
  async #callBack(callId, outcome) {
    const topic = topicOf({ kind: "callback" }, callId);
    const send = (runtime, receipt) => runtime.signal(this.#tenantRef, { topic, outcome }, receipt);
    if ((await this.#request(send, undefined, topic)).value) return this.world.reach("callback woke a run");
    const question = [...this.db.approvals.values()].find((one) => one.callId === callId && one.kind === "outcome");
    if (!question) return;
    this.world.reach("callback came late");
    const row = [...this.db.sessions.values()].find(({ events }) => events.includes(question));
    await this.#decide(row, question.approvalId, outcome.status === "ok", "admin");
  }

  async #request(send, Refusal, key) {
    const answer = await this.cluster.request(send, key);
    if (answer.error && !(Refusal && answer.error instanceof Refusal)) throw answer.error;
    return answer;
  }
}
