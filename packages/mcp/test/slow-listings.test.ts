import { afterEach, expect, test, vi } from "vitest";
import { SlowListings } from "../src/slow-listings.ts";

afterEach(() => vi.useRealTimers());

test("a kept list is renewed beside a run after a minute, and dropped once its server fails", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const listings = new SlowListings();
  const [old, fresh] = ["old", "fresh"].map((name) => ({ type: "listed", members: [{ name }] }));
  const down = { type: "failed", cause: "Down." };
  const get = (answer) =>
    listings.get("key", new AbortController().signal, async () => {
      vi.advanceTimersByTime(2_000);
      return answer;
    });

  expect([await get(old), await get(old), await get(fresh)]).toEqual([old, old, old]);
  vi.advanceTimersByTime(60_000);
  expect([await get(fresh), await get(down)]).toEqual([old, fresh]);
  vi.advanceTimersByTime(60_000);
  expect([await get(down), await get(down)]).toEqual([fresh, down]);
});
