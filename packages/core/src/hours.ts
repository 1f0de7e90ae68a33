import { LRUCache } from "lru-cache";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;
const MAX_CACHED_CLOCKS = 50;
/** A closed day takes two hops, so this looks more than two years ahead. */
const MAX_HOPS = 1_600;
const TIME = /^(\d{4}-\d\d-\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::[0-5]\d(?:\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/;

export const DAYS_KEY = new RegExp(`^(${DAYS.join("|")})(-(${DAYS.join("|")}))?$`);
export const RANGE = /^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$/;

/** Ranges such as 09:00-18:00, under a day or a span of days such as mon-fri. `closed` has whole dates. */
export type Hours = { timezone: string; closed: string[]; days: Record<string, string[]> };

/** A date, and the minutes since its midnight. */
type Local = { date: string; minutes: number };

const clocks = new LRUCache({
  max: MAX_CACHED_CLOCKS,
  // The Swedish write YYYY-MM-DD HH:MM.
  memoMethod: (timeZone: string) =>
    new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }),
});

/** As YYYY-MM-DD. With no time zone, in UTC. */
export function dayOf(at: number, timezone: string | undefined): string {
  return (timezone ? clocks.memo(timezone).format(at) : new Date(at).toISOString()).slice(0, 10);
}

/** As in `sat 2026-12-26 14:05`. */
export function localTime(at: number, timezone: string): string {
  const local = clocks.memo(timezone).format(at);
  return `${DAYS[weekday(local.slice(0, 10))]} ${local}`;
}

/** `time` is in ISO 8601. With no offset, it is on the hours' own clock. Throws if it is no time. */
export function isOpen(hours: Hours, time: string | number): boolean {
  const local = typeof time === "number" ? localAt(time, hours.timezone) : parseTime(time, hours.timezone);
  return rangesOn(hours, local.date).some(([from, to]) => from <= local.minutes && local.minutes < to);
}

/** The first moment from `at` on that is within the hours, if there is one. */
export function nextOpening(hours: Hours, at: number): number | undefined {
  for (let time = at, hops = 0; hops < MAX_HOPS; hops++) {
    if (isOpen(hours, time)) return time;
    const { date, minutes } = localAt(time, hours.timezone);
    const next = Math.min(DAY_MINUTES, ...rangesOn(hours, date).flatMap(([from]) => (from > minutes ? from : [])));
    // An hour short at first, since the clocks may go forward on the way.
    const hop = next - minutes > 60 ? next - minutes - 60 : next - minutes;
    time += hop * MINUTE_MS - (time % MINUTE_MS);
  }
  return undefined;
}

export function minutesOf(range: string): [from: number, to: number] {
  return range.split("-").map((time) => Number(time.slice(0, 2)) * 60 + Number(time.slice(3))) as [number, number];
}

function rangesOn({ days, closed }: Hours, date: string): [number, number][] {
  if (closed.includes(date)) return [];
  return Object.entries(days).flatMap(([span, ranges]) => {
    const [first = 0, last = first] = span.split("-").map((day) => DAYS.indexOf(day));
    return (weekday(date) - first + 7) % 7 <= (last - first + 7) % 7 ? ranges.map(minutesOf) : [];
  });
}

function weekday(date: string): number {
  return (new Date(date).getUTCDay() + 6) % 7;
}

function localAt(at: number, timezone: string): Local {
  return parseTime(clocks.memo(timezone).format(at), timezone);
}

function parseTime(text: string, timezone: string): Local {
  const [, date = "", hour, minute, offset] = TIME.exec(text) ?? [];
  if (new Date(date).toJSON()?.slice(0, 10) !== date) throw new Error("a time must read like 2026-03-14T09:30");
  return offset ? localAt(Date.parse(text), timezone) : { date, minutes: Number(hour) * 60 + Number(minute) };
}
