import { isDeepStrictEqual } from "node:util";
import { SMALL_REFUND, TOOLS } from "./tenant.ts";

// The oracles that look on while things happen. They read raw events, and use nothing of the code under test.

/** What only a session's driver may write. */
const DRIVERS_OWN = /^(step\.|run\.(started|resumed|waiting)|call\.(started|lookedUp|waiting|unreconciled))/;

export function watch({ world, db, tenant, target }) {
  const running = new Map();
  /** For each call, the driver that committed its last intent, until a request has left on it. */
  const intents = new Map();
  const taken = new Set();
  const askedAt = new Map();

  db.watchers.push((row, { events, driving }, { process, driver }) => {
    const own = driver?.startsWith(`${process.name}/`);
    // A take-over says so first, and may end the run without ever claiming it.
    const takesOver = driving.type === "claim" || driver === null || events.some(({ cause }) => cause === "crash");
    const drives = events.some(({ type }) => DRIVERS_OWN.test(type));
    world.check(!drives || own || takesOver, "a fenced driver appends nothing", process.name);

    for (const event of events) {
      const { type, runId } = event;
      world.note(process.name, row.ref.id, event);
      world.check(row.events[event.seq - 1] === event, "the journal has no gaps", event.seq);
      for (const path of pathsOf(event)) world.reached.add(path);

      if ((type === "run.started" && !event.again) || event.cause === "wait") {
        world.check(!running.has(row), "one run is running at a time", runId);
        running.set(row, runId);
      } else if (type.startsWith("step.") || type === "call.started") {
        world.check(running.get(row) === runId, "only the running run moves", runId);
      } else if ((type === "run.waiting" || type === "run.ended") && running.get(row) === runId) {
        running.delete(row);
      }
      if (type === "approval.requested") askedAt.set(event, world.now);
      if (type === "session.takenOver") taken.add(row);
      if (type === "session.handedBack") taken.delete(row);
      const speaks = type === "step.started" || type === "message.added" || (type === "run.ended" && !event.quiet);
      world.check(!speaks || !taken.has(row), "the agent keeps quiet while a person has the session", runId);
      if (type === "call.failed") checkTimeout(row, event);
      if (type === "call.started") {
        intents.set(event.callId, row.driver);
        if (event.effect !== "read" && event.tool in TOOLS) checkIntent(row, event);
      }
    }
  });

  target.onSend = (process, session, { id, spec, input }) => {
    const row = db.sessions.get(session.id);
    const attempts = row.events.filter(({ type, callId }) => type === "call.started" && callId === id);
    world.check(intents.has(id), "no effect without a committed intent", id);
    const driver = intents.get(id);
    const current = driver === row.driver && driver?.startsWith(`${process.name}/`);
    world.check(current, "a fenced driver begins no effect", id);
    intents.delete(id);
    const asIntended = attempts.every((one) => one.tool === spec.name && isDeepStrictEqual(one.input, input));
    world.check(asIntended, "a key always stands for the same request", id);
  };

  function checkTimeout(row, { callId }) {
    const awaited = row.events.find((event) => event.type === "call.waiting" && event.callId === callId)?.for;
    if (awaited?.kind !== "signal") return;
    const missed = db.signals.some(({ key, user = row.user }) => key === awaited.key && user === row.user);
    world.check(!missed, "no wait times out beside its signal", callId);
  }

  function checkIntent(row, { runId, callId, tool, input, seq, at, attempt }) {
    const before = row.events.slice(0, seq - 1).filter((event) => event.runId === runId);
    const asked = before
      .flatMap((event) => event.parts ?? event.calls ?? [])
      .find((one) => (one.callId ?? one.id) === callId);
    const wanted = asked && (asked.input ?? JSON.parse(asked.arguments));
    world.check(isDeepStrictEqual(wanted, input), "an effect is one that was asked for", callId);
    world.check(!before.some(({ type }) => type === "stop.requested"), "a stopped run begins no effect", callId);

    // Rules are read just before the commit, so they can be no older than the last thing that the run did or woke to.
    const since = before.findLast(({ type }) =>
      /^(input\.received|step\.finished|call\.started|run\.woken)/.test(type),
    );
    world.check(tenant.allowed(row.user, tool, since.at), "no effect without the right to it", callId);

    const request = before.findLast((event) => event.type === "approval.requested" && event.callId === callId);
    const decision = before.find(
      (event) => event.type === "approval.decided" && event.approvalId === request?.approvalId,
    );
    const approved = decision?.status === "approved" && isDeepStrictEqual(request.input, input);
    const spared = !TOOLS[tool].approval || (tool === "refund" && input.amount <= SMALL_REFUND);
    world.check(approved || spared, "no effect without its approval", callId);
    if (tool === "refund" && spared && attempt === 1 && holdsOutsideText(row.events.slice(0, seq - 1))) {
      world.check(approved, "text from outside ends an unless", callId);
    }
    const doubted = [...db.approvals.values()].some(
      (one) => one.kind === "outcome" && one.user === row.user && one.tool === tool && askedAt.get(one) < at,
    );
    world.check(approved || !doubted || attempt > 1, "a tool in doubt needs approval", callId);
    if (spared) return;
    const facts = before.findLast((event) => event.type === "call.lookedUp" && event.callId === callId);
    world.check(isDeepStrictEqual(facts?.result, request?.lookup), "an approval is for the facts shown", callId);
  }
}

function holdsOutsideText(events) {
  const sent = events.filter(({ type, tool }) => type === "call.started" && TOOLS[tool]?.untrusted);
  return events.some(
    ({ type, callId }) =>
      type === "attachment.read" || (type === "call.finished" && sent.some((call) => call.callId === callId)),
  );
}

function pathsOf(event) {
  const detail = event.stopReason ?? event.cause ?? event.status ?? event.kind ?? event.by ?? event.reason;
  return [
    event.type,
    `${event.type} ${detail}`,
    ...(event.type === "run.waiting" ? event.for.map(({ kind }) => `waiting for ${kind}`) : []),
    ...(event.rule ? [`${event.type} by ${event.rule}`] : []),
    ...(event.rung ? [`rung ${event.rung}`] : []),
    ...(event.readAhead ? [`${event.type} after an early read`] : []),
    ...(event.code ? [event.code] : []),
    ...(event.reconciled ? [`reconciled ${event.status}`] : []),
    ...(event.movedFrom ? ["steered message moved"] : []),
    ...(event.error?.includes("lost its driver") ? ["run kept crashing"] : []),
    ...(event.afterUntrusted ? ["asked after text from outside"] : []),
    ...(event.parent ? [`child ${event.kind} at depth ${event.parent.agents.length}`] : []),
    ...(event.from ? [`${event.type} from ${event.from}`] : []),
    ...(event.answers ? ["question answered"] : []),
  ];
}
