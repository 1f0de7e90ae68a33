import { canonicalJson, isJsonObject, type Json, type JsonObject, type Path } from "@arreio/core";

/** A mapping with one of these is a single value, of which a part would make no sense. */
const WHOLE = ["secret", "credential", "expr", "waived"];

/** A base with a tenant's own document laid over it. Mappings merge, null removes, and anything else replaces. */
export function merged(
  { locked: _locked, ...base }: JsonObject,
  { extends: _extends, ...own }: JsonObject,
): JsonObject {
  return merge(base, own) as JsonObject;
}

export function valueAt(value: Json | undefined, [key, ...rest]: Path): Json | undefined {
  if (key === undefined) return value;
  const has = typeof value === "object" && value !== null && Object.hasOwn(value, key);
  return has ? valueAt((value as JsonObject)[key], rest) : undefined;
}

export function isSameAt(a: Json, b: Json, path: Path): boolean {
  return canonicalJson(valueAt(a, path)) === canonicalJson(valueAt(b, path));
}

/** The paths at which two documents differ, each as deep as both have mappings. */
export function differences(a: Json | undefined, b: Json | undefined, path: Path = []): Path[] {
  if (!isJsonObject(a) || !isJsonObject(b)) return canonicalJson(a) === canonicalJson(b) ? [] : [path];
  return keysOf(a, b).flatMap((key) => differences(valueAt(a, [key]), valueAt(b, [key]), [...path, key]));
}

function merge(base: Json | undefined, own: Json | undefined): Json | undefined {
  if (own === undefined) return base;
  if (!isJsonObject(base) || !isJsonObject(own) || isWhole(base) || isWhole(own)) return own;
  const kept = keysOf(base, own).filter((key) => valueAt(own, [key]) !== null);
  return Object.fromEntries(kept.map((key) => [key, merge(valueAt(base, [key]), valueAt(own, [key])) as Json]));
}

function isWhole(value: JsonObject): boolean {
  return (
    WHOLE.some((key) => typeof value[key] === "string") &&
    Object.keys(value).every((key) => [...WHOLE, "prefix", "whenUntrusted"].includes(key))
  );
}

function keysOf(a: JsonObject, b: JsonObject): string[] {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])];
}
