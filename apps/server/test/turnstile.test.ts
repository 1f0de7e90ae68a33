import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { MAX_WAITING, Turnstile } from "../src/live/turnstile.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** A busy process, unless `hasTime` is set. `entered` is the tenant of each that has got in. */
async function busy({ isShared = true } = {}) {
  const door = { hasTime: false, entered: [], leaves: [] };
  const turnstile = new Turnstile(() => door.hasTime);
  if (isShared) (await turnstile.enter("other"))();
  async function send(tenant, count) {
    for (let sent = 0; sent < count; sent++)
      turnstile.enter(tenant).then((leave) => door.entered.push(tenant) && door.leaves.push(leave));
    await vi.advanceTimersByTimeAsync(0);
  }
  return Object.assign(door, { turnstile, send });
}

test("a flood waits while the process is busy, and another tenant goes straight past it", async () => {
  const { send, entered, turnstile } = await busy();
  await send("a", 100);
  await send("b", 4);
  expect([entered.join(""), turnstile.waiting]).toEqual(["aaaabbbb", 96]);
});

test("each line moves 25 times a second however busy the process is", async () => {
  const { send, turnstile } = await busy();
  await send("a", 104);
  await send("b", 104);
  await vi.advanceTimersByTimeAsync(2_000);
  expect(turnstile.waiting).toBe(100);
  await vi.advanceTimersByTimeAsync(2_000);
  expect([turnstile.waiting, vi.getTimerCount()]).toEqual([0, 0]);
});

test("spare time goes to the lines in turn, and nobody jumps their own", async () => {
  const door = await busy();
  await door.send("a", 8);
  await door.send("b", 6);
  door.hasTime = true;
  await door.send("a", 1);
  await vi.advanceTimersByTimeAsync(7);
  expect(door.entered.slice(8).join("")).toBe("ababaaa");
  await door.send("a", 100);
  expect(door.turnstile.waiting).toBe(0);
});

test("a tenant that has the process to itself never waits, nor does one whose earlier work is done", async () => {
  const alone = await busy({ isShared: false });
  await alone.send("a", 100);
  expect(alone.entered).toHaveLength(100);

  const shared = await busy();
  for (let round = 0; round < 25; round++) {
    await shared.send("a", 4);
    for (const leave of shared.leaves.splice(0)) leave();
  }
  await vi.advanceTimersByTimeAsync(60_000);
  await shared.send("a", 100);
  expect(shared.entered).toHaveLength(200);
});

test("past the longest line a request is refused at once, and neither its tenant's jobs nor other tenants are", async () => {
  const { send, turnstile } = await busy();
  await send("a", 4 + MAX_WAITING);
  await expect(turnstile.enter("a")).rejects.toMatchObject({ status: 429, code: "rate_limited", seconds: 1 });
  await expect(turnstile.enter("a", "job")).resolves.toBeTypeOf("function");
  await expect(turnstile.enter("b")).resolves.toBeTypeOf("function");
});
