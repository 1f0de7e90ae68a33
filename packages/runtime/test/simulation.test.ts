import { setImmediate } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { Writer } from "../src/writer.ts";
import { Presence } from "./simulation/presence.ts";
import { simulate } from "./simulation/simulate.ts";

const DEFAULT_SEEDS = 2_000;
const { SEED, SEEDS = DEFAULT_SEEDS } = process.env;
const NO_TIMEOUT = 0;

/** Each must come up within the default seeds, or the simulation has stopped testing it. */
const PATHS = [
  ...["crash", "pause", "cut off", "drain", "not served", "statement failed", "commit landed unanswered"],
  ...["wake-up twice", "wake-up late", "notice lost", "request repeated", "follower resumed"],
  ...["run.resumed crash", "run.resumed handover", "run.resumed wait", "run kept crashing"],
  ...["filling", "full", "overflow", "stalled"].map((reason) => `context.compacted ${reason}`),
  ...[
    "context.summarized",
    "rung retry",
    "rung fallback",
    "rung compact",
    "run.routed heuristic",
    "run.routed default",
  ],
  ...["step.finished after an early read", "step.failed after an early read", "output_blocked", "answer_rejected"],
  ...["rejected as busy", "stop.requested interrupt", "input.added", "steered message moved", "question answered"],
  ...["approval", "user", "timer", "signal", "callback", "retry"].map((kind) => `waiting for ${kind}`),
  ...["approved", "rejected", "expired", "withdrawn"].map((status) => `approval.decided ${status}`),
  ...["ruling came second", "approval.requested outcome", "call.started by approval", "call.lookedUp"],
  ...["role", "flag", "once", "offered", "schema", "undone"].map((rule) => `call.refused by ${rule}`),
  ...["call.finished unknown", "reconciled ok", "reconciled error", "call.unreconciled", "repeat under the same key"],
  ...["signal woke a run", "signal kept", "callback woke a run", "callback came late"],
  ...["attachment.read", "context.recalled", "asked after text from outside"],
  ...["flow at depth 1", "undo at depth 1", "agent at depth 1", "agent at depth 2"].map((child) => `child ${child}`),
  ...["run.handedOff", "session.takenOver", "message.added from flow", "message.added from policy"],
  ...["input.received undo", "undone", "once value used again after an undo"],
  ...["completed", "cancelled", "failed", "timeout", "blocked", "escalated", "max_steps", "budget_exceeded"].map(
    (reason) => `run.ended ${reason}`,
  ),
];

async function* worlds(count) {
  for (let seed = 1; seed <= count; seed++) {
    yield { seed, world: await simulate(seed) };
    // A simulation never lets the event loop turn.
    await setImmediate();
  }
}

async function expectToCatch(promise) {
  const found = new Set();
  for await (const { world } of worlds(DEFAULT_SEEDS)) {
    if (world.violation) found.add(world.violation.split(":")[0]);
    if (found.has(promise)) break;
  }
  expect([...found]).toContain(promise);
}

afterEach(() => vi.restoreAllMocks());

test.runIf(SEED)("the chosen seed keeps every promise", async () => {
  const { trace, violation } = await simulate(Number(SEED));
  console.log(trace.map((line) => line.map((part) => JSON.stringify(part)).join(" ")).join("\n"));
  expect(violation).toBeUndefined();
});

test.skipIf(SEED)(`${SEEDS} seeds keep every promise, and reach every path`, { timeout: NO_TIMEOUT }, async () => {
  const reached = new Set();
  for await (const { seed, world } of worlds(Number(SEEDS))) {
    expect(world.violation, `For its trace: SEED=${seed} npm test -- simulation`).toBeUndefined();
    for (const path of world.reached) reached.add(path);
  }
  if (Number(SEEDS) >= DEFAULT_SEEDS) expect(PATHS.filter((path) => !reached.has(path))).toEqual([]);
});

test.skipIf(SEED)("a seed gives the same trace every time, and another seed a different one", async () => {
  let previous = [];
  for await (const { seed, world } of worlds(25)) {
    expect((await simulate(seed)).trace).toEqual(world.trace);
    expect(world.trace).not.toEqual(previous);
    previous = world.trace;
  }
});

test.skipIf(SEED)("with the fence taken out, it sees a zombie append", async () => {
  const { commit } = Writer.prototype;
  vi.spyOn(Writer.prototype, "commit").mockImplementation(function (decide, receipt) {
    this.driver = undefined;
    return commit.call(this, decide, receipt);
  });
  await expectToCatch("a fenced driver appends nothing");
});

test.skipIf(SEED)("with a driver that never doubts its standing, it sees a zombie begin an effect", async () => {
  vi.spyOn(Presence.prototype, "vouchesFor").mockReturnValue(true);
  await expectToCatch("a fenced driver begins no effect");
});

test.skipIf(SEED)("with the intent committed only after the effect, it sees an effect with no intent", async () => {
  const { commit } = Writer.prototype;
  vi.spyOn(Writer.prototype, "commit").mockImplementation(async function (decide, receipt) {
    const heldBack = [];
    const withoutIntents = (batch, driver) => {
      const add = batch.add.bind(batch);
      batch.add = (...drafts) => {
        for (const draft of drafts) {
          if (draft.type === "call.started" && draft.effect !== "read") heldBack.push(draft);
          else add(draft);
        }
      };
      return decide(batch, driver);
    };
    const result = await commit.call(this, withoutIntents, receipt);
    this.stage(...heldBack);
    return result;
  });
  await expectToCatch("no effect without a committed intent");
});
