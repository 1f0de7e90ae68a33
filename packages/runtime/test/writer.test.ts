import { expect, test } from "vitest";
import { Unavailable } from "../src/index.ts";
import { Snapshots } from "../src/snapshots.ts";
import { Writer } from "../src/writer.ts";

test("a failed commit is not taken for landed because a cancel wrote the same first event", async () => {
  const about = { runId: "r", at: 5 };
  const events = [{ ...about, seq: 1, type: "input.received", kind: "agent", agent: "a", user: "ana", text: "Hi" }];
  const journal = {
    async write(_session, seq, decide) {
      const write = await decide({ unseen: events.slice(seq), driver: null });
      if (events.length > 1) return void events.push(...write.events);
      events.push({ ...about, seq: 2, type: "stop.requested", reason: "cancelled" });
      throw new Unavailable();
    },
  };
  const writer = new Writer({ journal, clock: { now: () => 5 }, bus: { publish() {} } }, new Snapshots(), {
    tenant: { uid: "t" },
    id: "s",
  });
  const timeOut = async (batch) => {
    batch.add({ ...about, type: "stop.requested", reason: "timeout" });
    batch.add({ ...about, type: "run.ended", stopReason: "timeout", output: "Too slow." });
    return { driving: { type: "release" } };
  };

  await expect(writer.commit(timeOut)).rejects.toThrow(Unavailable);
  await writer.commit(timeOut);
  expect(events.at(-1).type).toBe("run.ended");
});

test("a state is stored again once the events since outweigh it, so a long session's rewrites stay small", async () => {
  const stored = [];
  const journal = {
    async write(_session, seq, decide) {
      const { snapshot } = await decide({ unseen: [], driver: null });
      if (snapshot) stored.push(seq / 500 + 1);
    },
  };
  const session = { tenant: { uid: "t" }, id: "s" };
  const writer = new Writer({ journal, clock: { now: () => 5 }, bus: { publish() {} } }, new Snapshots(), session);
  // Each context takes the place of the last, so the state stays as large as one of them.
  for (let commit = 0; commit < 10; commit++) {
    await writer.commit(async (batch) => {
      for (let event = 1; event < 500; event++) batch.add({ type: "context.set", runId: "r", context: {} });
      batch.add({ type: "context.set", runId: "r", context: { text: "x".repeat(1_000_000) } });
      return { driving: { type: "unchanged" } };
    });
  }
  expect(stored).toEqual([1, 4, 7, 10]);
});
