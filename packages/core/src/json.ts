export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** How deep any JSON from outside may nest, which keeps every recursive walk over it safe. */
export const MAX_JSON_DEPTH = 64;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Undefined if it is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A string as it is, and any other value as JSON. */
export function wholeText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function nestsTooDeep(value: unknown, room = MAX_JSON_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((child) => nestsTooDeep(child, room - 1));
}

/** JSON.parse rounds these, and an id that is off by one names somebody else's record. */
export function hasRoundedNumber(value: Json): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(hasRoundedNumber);
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, child: unknown) =>
    isJsonObject(child) ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1))) : child,
  );
}

/** Rewrites every string in a value, keys included, and if asked every number. */
export function mapStrings(value: Json, rewrite: (text: string) => string, renumber?: (number: number) => Json): Json {
  const map = (child: Json) => mapStrings(child, rewrite, renumber);
  if (typeof value === "string") return rewrite(value);
  if (typeof value === "number") return renumber ? renumber(value) : value;
  if (Array.isArray(value)) return value.map(map);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [rewrite(key), map(child)]));
}

/** Every string in a value, with its path. Keys are not among them. */
export function* stringsIn(value: unknown, path: (string | number)[] = []): Generator<[(string | number)[], string]> {
  if (typeof value === "string") yield [path, value];
  if (typeof value !== "object" || value === null) return;
  const children = Array.isArray(value) ? value.entries() : Object.entries(value);
  for (const [key, child] of children) yield* stringsIn(child, [...path, key]);
}
