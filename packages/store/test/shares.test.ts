import { Unavailable } from "@arreio/runtime";
import { expect, test } from "vitest";
import { Shares } from "../src/database/shares.ts";

test("work waits its turn in order, and a failure gives its place up", async () => {
  const shares = new Shares(1, 60_000);
  const order = [];
  const work = (name) => shares.within("a", async () => order.push(name) === 1 && Promise.reject(new Error("First.")));
  const results = await Promise.allSettled([work(1), work(2), work(3)]);
  expect([order, results.map(({ status }) => status)]).toEqual([
    [1, 2, 3],
    ["rejected", "fulfilled", "fulfilled"],
  ]);
});

test("work that has waited too long is refused unstarted, and takes no place with it", async () => {
  const shares = new Shares(1, 1);
  let release;
  const first = shares.within("a", () => new Promise((resolve) => (release = resolve)));
  await expect(shares.within("a", () => expect.unreachable())).rejects.toThrow(Unavailable);
  expect(await shares.within("b", async () => "other")).toBe("other");
  release();
  await first;
  expect(await shares.within("a", async () => "again")).toBe("again");
});
