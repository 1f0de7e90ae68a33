import type { Run } from "@arreio/client";
import { exactJson } from "./output.ts";

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["min", 60_000],
  ["s", 1_000],
] as const;

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(1))} ${unit}`;
}

export function usd(amount: number | null): string {
  return amount === null ? "no price" : `$${amount.toFixed(6).replace(/0{1,4}$/, "")}`;
}

export function tokens({ inputTokens, outputTokens, cacheReadTokens }: Run["usage"]): string {
  return `${inputTokens} tokens in${cacheReadTokens ? ` (${cacheReadTokens} cached)` : ""}, ${outputTokens} out`;
}

export function time(iso: string): string {
  return iso.replace(/\.\d+Z$/, "Z");
}

/** An admin may always decide. */
export function approvers(by: string[]): string {
  return [...new Set([...by, "admin"])].join(" or ");
}

/** Somebody's text or data, as JSON, so that it cannot pass for the words around it. */
export function quoted(value: unknown, maxChars: number): string {
  return clipped(exactJson(value ?? null), maxChars);
}

export function clipped(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}…` : text;
}

export type Maybe = string | false | 0 | null | undefined;

/** Those parts that there are. */
export function joined(parts: Maybe[], separator = " · "): string {
  return parts.filter(Boolean).join(separator);
}
