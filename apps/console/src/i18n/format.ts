import { language, t } from "./t.ts";

export const DAY_MS = 86_400_000;
const UNITS = [
  ["day", DAY_MS],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1_000],
] as const;
export const NOTHING = "–";
/** For a CSV, as the reader's spreadsheet expects it. */
export const DECIMAL = language === "en" ? "point" : "comma";

type Figure = number | null | undefined;

function formatted(value: Figure, options: Intl.NumberFormatOptions): string {
  return value === null || value === undefined ? NOTHING : value.toLocaleString(language, options);
}

export const number = (value: Figure) => formatted(value, { maximumFractionDigits: 2 });
export const percent = (value: Figure) => formatted(value, { style: "percent", maximumFractionDigits: 1 });

/** A turn costs fractions of a cent, which two decimals would show as nothing. */
export function usd(value: Figure): string {
  if (value === null) return t("No price");
  const isSmall = Boolean(value) && Math.abs(value ?? 0) < 0.1;
  return formatted(value, { style: "currency", currency: "USD", ...(isSmall && { maximumSignificantDigits: 2 }) });
}

export function duration(ms: Figure): string {
  if (ms === null || ms === undefined) return NOTHING;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? ["millisecond", 1];
  return formatted(ms / size, { style: "unit", unit, maximumFractionDigits: size === 1 ? 0 : 1 });
}

/** In its two largest units, and never rounded up. */
export function countdown(ms: number): string {
  const first = UNITS.findIndex(([, size]) => ms >= size);
  const parts = UNITS.slice(first)
    .slice(0, 2)
    .map(([unit, size], index, [largest]) => {
      const amount = Math.floor((index > 0 && largest ? ms % largest[1] : ms) / size);
      return formatted(amount, { style: "unit", unit, unitDisplay: language === "en" ? "narrow" : "short" });
    });
  return parts.join(" ");
}

export function moment(iso: string, timeStyle: "short" | "long" = "short"): string {
  return new Date(iso).toLocaleString(language, { dateStyle: "medium", timeStyle });
}

/** The server counts usage by days in UTC. */
export function day(iso: string): string {
  return new Date(iso).toLocaleDateString(language, { month: "short", day: "numeric", timeZone: "UTC" });
}

export function daysAgo(days: number): string {
  return new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
}

/** The end of an id, since its start is a time that its neighbours share. */
export const shortId = (id: string) => id.slice(-8);

/** The person matters more than the key that spoke for them. */
export function actor(name: string): string {
  if (name === "operator") return t("The operator");
  if (/^key:\S+$/.test(name)) return t("Key {id}", { id: shortId(name) });
  return name.replace(/^(key:\S+ as )?user:/, "");
}

/** An admin may always decide. */
export function approvers(roles: string[]): string {
  return new Intl.ListFormat(language, { type: "disjunction" }).format(new Set([...roles, "admin"]));
}
