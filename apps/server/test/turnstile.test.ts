import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { meterBusyness } from "../src/live/busyness.ts";
import { MAX_WAITING, MAX_WAITING_OF_SENDER } from "../src/live/line.ts";
import { Turnstile } from "../src/live/turnstile.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** A busy process, unless `hasTime` is set. `entered` has the sender of each that has got in, whose tenant is its first letter. */
async function busy({ isShared = true } = {}) {
  const door = { hasTime: false, entered: [], leaves: [], refused: [] };
  const turnstile = new Turnstile(() => door.hasTime);
  if (isShared) (await turnstile.enter({ tenant: "other" })).leave();
  async function send(sender, count, signal?) {
    for (let sent = 0; sent < count; sent++) {
      turnstile.enter({ tenant: sender[0], sender, abandoned: () => signal }).then(
        ({ leave }) => door.entered.push(sender) && door.leaves.push(leave),
        ({ status }) => door.refused.push(status),
      );
    }
    await vi.advanceTimersByTimeAsync(0);
  }
  return Object.assign(door, { turnstile, send });
}

test("a flood waits while the process is busy, and a tenant that asks for little never does, however much it has open", async () => {
  const { send, entered, turnstile } = await busy();
  await send("a", 10 + 25 * 4 + 1);
  expect(entered).toHaveLength(10);
  for (let burst = 1; burst <= 10; burst++) {
    await send("b", 10);
    expect(entered.filter((sender) => sender === "b")).toHaveLength(10 * burst);
    await vi.advanceTimersByTimeAsync(400);
  }
  expect(turnstile.waiting).toBe(1);
  await vi.advanceTimersByTimeAsync(40);
  expect([turnstile.waiting, vi.getTimerCount()]).toEqual([0, 0]);
});

test("spare time goes to the tenants in turn, and within one to its senders", async () => {
  const door = await busy();
  await door.send("a1", 10 + 4);
  await door.send("a2", 1);
  await door.send("b", 10 + 2);
  door.hasTime = true;
  await door.send("a1", 1);
  await vi.advanceTimersByTimeAsync(8);
  expect(door.entered.slice(20).join(" ")).toBe("a1 b a2 b a1 a1 a1 a1");
  await door.send("a1", 100);
  expect(door.turnstile.waiting).toBe(0);
});

test("a tenant that has the process to itself never waits, nor does one that sends a few at a time", async () => {
  const alone = await busy({ isShared: false });
  await alone.send("a", 100);
  expect(alone.entered).toHaveLength(100);

  const shared = await busy();
  await shared.send("a", 1);
  for (let round = 0; round < 33; round++) {
    await shared.send("a", 3);
    for (const leave of shared.leaves.splice(1)) leave();
  }
  expect(shared.entered).toHaveLength(100);
  await vi.advanceTimersByTimeAsync(60_000);
  await shared.send("a", 100);
  expect(shared.entered).toHaveLength(200);
});

test("past a sender's part of the line, or the whole, a request is refused at once, and no job or other tenant is", async () => {
  const { send, refused, turnstile } = await busy();
  await send("a1", 10 + MAX_WAITING_OF_SENDER + 1);
  expect(refused).toEqual([429]);
  await send("a2", MAX_WAITING - MAX_WAITING_OF_SENDER);
  await send("a3", 1);
  expect([refused, turnstile.waiting]).toEqual([[429, 429], MAX_WAITING]);
  for (const other of [{ tenant: "a" }, { tenant: "b", sender: "b" }])
    expect(await turnstile.enter(other)).toMatchObject({ hasWaited: false });
});

test("an abandoned request gives its place up, and closing turns the rest away", async () => {
  const { send, entered, refused, turnstile } = await busy();
  const gone = new AbortController();
  await send("a", 10 + 2);
  await send("a", 3, gone.signal);
  gone.abort();
  await send("a", 1, gone.signal);
  expect(turnstile.waiting).toBe(2);
  turnstile.close();
  await send("a", 10);
  await vi.advanceTimersByTimeAsync(1);
  expect([refused, entered.length, vi.getTimerCount()]).toEqual([[429, 429, 429, 429, 503, 503], 20, 0]);
});

test("busyness follows the last few milliseconds", () => {
  const total = { idle: 0, active: 0 };
  const read = meterBusyness(() => ({ ...total }));
  const after = (state, ms) => {
    total[state] += ms;
    return read();
  };
  expect([
    after("idle", 1_000),
    after("active", 0),
    after("active", 2),
    after("active", 100),
    after("idle", 10),
  ]).toEqual([0, 0, 0.18, 1, 0.37].map((share) => expect.closeTo(share, 2)));
});
