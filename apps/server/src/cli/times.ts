import { InvalidArgumentError } from "commander";

const UNIT_MS: Record<string, number> = { s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const AGO = /^(\d{1,5})([smhdw])$/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

/** A day (from midnight in UTC), a time with its zone, or a duration ago, as an ISO time. It suits an option's parser. */
export function parseTime(text: string): string {
  const [, count, unit = ""] = AGO.exec(text) ?? [];
  const time = new Date(count ? Date.now() - Number(count) * (UNIT_MS[unit] ?? 0) : momentOf(text));
  if (Number.isNaN(time.getTime()))
    throw new InvalidArgumentError("Write it as 2026-03-01, 2026-03-01T09:00Z, or how long ago: 30m, 12h, 7d, 2w.");
  return time.toISOString();
}

function momentOf(text: string): number {
  const [, day = ""] = MOMENT.exec(text) ?? [];
  // `Date` would take 30 February for a day in March.
  return new Date(day).toJSON()?.startsWith(day) ? Date.parse(text) : Number.NaN;
}
