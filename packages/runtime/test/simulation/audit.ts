import { STOP_REASONS } from "@arreio/core";
import { ERRAND, STEP_USD, TOOLS } from "./tenant.ts";

// The oracles that compare the journal with what everyone outside saw, once all is quiet.

export function audit({ world, db, people, target }) {
  const all = [...db.sessions.values()].flatMap(({ events, user }) => events.map((event) => ({ user, ...event })));
  const ofType = (...types) => all.filter(({ type }) => types.includes(type));

  const endOf = (runId) => ofType("run.ended").find((event) => event.runId === runId);
  const rootOf = (runId) => ofType("input.received").find((event) => event.runId === runId).parent?.root ?? runId;

  for (const { runId, kind, parent } of ofType("input.received")) {
    const [end, ...more] = ofType("run.ended").filter((event) => event.runId === runId);
    const sound =
      STOP_REASONS.includes(end?.stopReason) && (end.quiet || end.output.trim() !== "") && more.length === 0;
    world.check(sound, "every run ends once, with a reason and an output", runId);
    if (parent && kind !== "undo")
      world.check(end.seq < endOf(parent.runId).seq, "a child ends before its parent", runId);
    if (kind !== "flow") continue;
    const made = ofType("calls.planned").flatMap((event) => (event.runId === runId ? event.calls[0].tool : []));
    const written = ERRAND.flatMap(({ call = "(wait)", reply }) => (reply ? [] : call));
    world.check(`${made}` === `${written.slice(0, made.length)}`, "a flow takes each step once, in order", runId);
  }

  for (const { text, placed } of people.messages) {
    const found = ofType("input.received", "input.added").filter((event) => event.text === text && !event.movedFrom);
    const [input] = found;
    const kept = placed
      ? found.length === 1 && rootOf(input.runId) === placed.runId && input.seq === placed.seq
      : !input;
    world.check(kept, "a message is kept once if it was accepted, and only then", text);
    if (input?.type !== "input.added" || input.answers) continue;
    const read = ofType("step.started").some(({ runId, seq }) => runId === input.runId && seq > input.seq);
    const moved = all.some((event) => event.movedFrom === input.runId && event.text.includes(text));
    world.check(read || moved, "a steered message is read, or gets a run", text);
  }

  const questions = ofType("approval.requested").filter(({ kind }) => kind === "outcome");
  const ends = ofType("call.finished", "call.refused");
  for (const callId of new Set([...target.effects.keys(), ...all.flatMap((event) => event.callId ?? [])])) {
    const [end, ...more] = ends.filter((event) => event.callId === callId);
    world.check(end && more.length === 0, "every call has one outcome", callId);
    if (!TOOLS[end?.tool]?.effect) continue;
    const asked = questions.some((question) => question.callId === callId);
    if (end.status === "unknown") world.check(asked, "a person is asked about each unknown", callId);
    else world.check((end.status === "ok") === target.effects.has(callId), "a status is what the target saw", callId);
  }

  for (const { runId, undo } of ofType("input.received").filter(({ kind }) => kind === "undo")) {
    if (!ofType("run.ended").some((end) => end.runId === runId && end.stopReason === "completed")) continue;
    const left = undo.effects
      .map(({ callId }) => target.effects.get(callId))
      .some((one) => !one.undone && !one.undoneByHand);
    world.check(!left, "an undo that completes leaves nothing standing", runId);
  }

  for (const { outcome, key, user } of people.signals) {
    const uses = ends.filter(({ result }) => result === outcome.result);
    const kept = db.signals.filter((signal) => signal.outcome.result === outcome.result);
    world.check(uses.length + kept.length === 1, "a signal is used once, or still kept", outcome.result);
    for (const use of uses) {
      const wait = ofType("call.waiting").find(({ callId }) => callId === use.callId);
      world.check(wait.for.key === key && use.user === (user ?? use.user), "a signal finds its own waiter", use.callId);
    }
  }

  for (const { approvalId, actor, yes, won } of people.rulings) {
    const [decision, ...more] = ofType("approval.decided").filter((event) => event.approvalId === approvalId);
    const counted = decision?.by === actor && decision.status === (yes ? "approved" : "rejected");
    world.check(more.length === 0 && counted === won, "the first ruling wins, and is told so", approvalId);
  }

  const cutOff = ofType("step.started").length - ofType("step.finished", "step.failed").length;
  const owed = all.reduce((sum, { costUsd = 0 }) => sum + costUsd, cutOff * STEP_USD * 2);
  world.check(Math.abs(db.spentUsd - owed) < 1e-9, "every model call is charged once", `${db.spentUsd} ≠ ${owed}`);

  for (const { runId } of ofType("run.started")) {
    const moves = ofType("recovery.attempted", "step.finished").filter((event) => event.runId === runId);
    const repeats = moves.some(({ rung }, index) => rung && rung === moves[index - 1]?.rung);
    world.check(!repeats && moves.filter(({ rung }) => rung).length <= 5, "the ladder is bounded", runId);
  }

  const sent = ofType("call.started").filter(({ effect }) => effect === "irreversible");
  for (const callId of new Set([...db.effects.keys(), ...sent.map((event) => event.callId)])) {
    const status = db.effects.get(callId);
    const truthful = status === "unknown" || (status === "ok") === target.effects.has(callId);
    world.check(status && truthful, "the record of effects has each irreversible call, and tells the truth", callId);
  }

  const pending = [...db.approvals.values()].filter(({ kind }) => kind === "tool");
  world.check(pending.length + db.waiters.size === 0, "an ended run waits for nothing");
  for (const callId of db.once.values()) {
    const { status } = ends.find((event) => event.callId === callId);
    const asked = questions.some((question) => question.callId === callId);
    world.check(status === "ok" || asked, "a call that did not happen holds no once value", callId);
  }
}
