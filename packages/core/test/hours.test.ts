import fc from "fast-check";
import { expect, test } from "vitest";
import { isOpen, nextOpening } from "../src/hours.ts";

const desk = {
  timezone: "America/New_York",
  days: { "mon-fri": ["09:00-12:00", "13:00-18:00"], "sat-mon": ["03:00-03:30"] },
  closed: ["2026-12-25"],
};

test.each([
  ["2026-12-24T09:00", true],
  ["2026-12-24T12:00", false],
  ["2026-12-24 17:59:59", true],
  ["2026-12-24T14:00Z", true],
  ["2026-12-24T10:00-03:00", false],
  ["2026-07-01T13:00:00.000Z", true],
  ["2026-12-25T10:00", false],
  ["2026-12-27T03:10", true],
  ["2026-12-29T03:10", false],
])("%s: %s", (time, open) => expect(isOpen(desk, time)).toBe(open));

test.each(["2026-02-30T10:00", "2026-12-24", "2026-12-24T25:00", "10:00", ""])("%j is no time", (time) => {
  expect(() => isOpen(desk, time)).toThrow(/must read like/);
});

test("the next opening is the first open minute, also when the clocks change", () => {
  const around = fc.constantFrom("2026-03-06", "2026-10-30", "2026-12-23").map((date) => Date.parse(date));
  fc.assert(
    fc.property(around, fc.nat(4 * 24 * 6), (start, tens) => {
      const at = start + tens * 600_000;
      let first = at;
      while (!isOpen(desk, first)) first += 600_000;
      expect(nextOpening(desk, at)).toBe(first);
    }),
    { seed: 7, numRuns: 300 },
  );
});

test("an opening at midnight is met after a day that lost an hour", () => {
  const weekdays = { ...desk, days: { "mon-fri": ["00:00-24:00"] } };
  expect(nextOpening(weekdays, Date.parse("2026-03-07T12:00-05:00"))).toBe(Date.parse("2026-03-09T00:00-04:00"));
});

test("an opening is found after a year of closed dates", () => {
  const closed = Array.from({ length: 365 }, (_, day) => new Date(Date.UTC(2027, 0, 1 + day)).toJSON().slice(0, 10));
  const at = Date.parse("2027-01-01T00:00-05:00");
  expect(nextOpening({ ...desk, closed }, at)).toBe(Date.parse("2028-01-01T03:00-05:00"));
});

test("hours that never open have no next opening", () => {
  expect(nextOpening({ ...desk, days: {} }, 0)).toBeUndefined();
});
