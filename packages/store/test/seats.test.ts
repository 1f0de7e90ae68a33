import { setImmediate } from "node:timers/promises";
import { Unavailable } from "@arreio/runtime";
import { afterEach, expect, test, vi } from "vitest";
import { Seats } from "../src/database/seats.ts";

afterEach(() => vi.useRealTimers());

function seatsOf(count, rules) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  const all = Array.from({ length: count }, (_, seat) => seat);
  const seats = new Seats(all, { share: count, patienceMs: 50, maxWaitMs: 5_000, ...rules });
  const seatOf = (name) => seats.within(name, async (seat) => seat);
  /** Work that has its `seat` once it has begun, and lasts until `end`. */
  function hold(name) {
    const held = {};
    const work = (seat) => new Promise((end) => Object.assign(held, { seat, end }));
    return Object.assign(held, { done: seats.within(name, work) });
  }
  return { seats, seatOf, hold };
}

/** Three names whose own seat is the first. */
async function neighbours(seatOf) {
  const names = [];
  for (let index = 0; names.length < 3; index++) if ((await seatOf(`t${index}`)) === 0) names.push(`t${index}`);
  return names;
}

test("each party keeps to one seat, and many parties spread over all", async () => {
  const { seatOf } = seatsOf(10);
  const passes = [[], []];
  for (const pass of passes) for (let index = 0; index < 100; index++) pass.push(await seatOf(`tenant_${index}`));
  expect(passes[1]).toEqual(passes[0]);
  expect(new Set(passes[0]).size).toBe(10);
});

test("a party waits for its own seat while that changes hands, but not behind slow work nor behind itself", async () => {
  const { seatOf, hold } = seatsOf(4);
  const [a, b, c] = await neighbours(seatOf);
  const held = [hold(a), hold(b), hold(c)];
  const seatsAfter = (ms) => vi.advanceTimersByTimeAsync(ms).then(() => held.map(({ seat }) => seat));
  expect(await seatsAfter(49)).toEqual([0, undefined, undefined]);
  held[0].end();
  await setImmediate();
  expect(await seatOf(b)).toBe(1);
  expect(await seatsAfter(49)).toEqual([0, 0, undefined]);
  expect(await seatsAfter(1)).toEqual([0, 0, 1]);
  expect(await seatOf(a)).toBe(2);
});

test("lines take turns, each in its order, and a failure gives its seat up", async () => {
  const { seats } = seatsOf(1);
  const order = [];
  const work = (name) => seats.within(name[0], async () => order.push(name) === 1 && Promise.reject(new Error("No.")));
  const results = await Promise.allSettled(["a1", "a2", "a3", "a4", "b1", "b2"].map(work));
  expect(order).toEqual(["a1", "a2", "b1", "a3", "b2", "a4"]);
  expect(results.filter(({ status }) => status === "rejected")).toEqual([results[0]]);
});

test("work past its party's share waits, is refused unstarted in the end, and takes no seat with it", async () => {
  const { seats, seatOf, hold } = seatsOf(2, { share: 1 });
  const first = hold("a");
  const refused = expect(seats.within("a", () => expect.unreachable())).rejects.toThrow(Unavailable);
  await vi.advanceTimersByTimeAsync(5_000);
  await refused;
  expect(await seatOf("b")).toBe(1 - first.seat);
  first.end();
  await first.done;
  expect(await seatOf("a")).toBe(first.seat);
});
