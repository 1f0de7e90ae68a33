import {
  type ConfigProblem,
  guardedEntries,
  guardedVarsOf,
  isJsonObject,
  type Json,
  type JsonObject,
  operatorSecretsIn,
  type Path,
  stringsIn,
} from "@arreio/core";
import { differences, isSameAt, valueAt } from "./overrides.ts";

/** The keys of a guarded entry that bear on neither where its secret goes nor what goes with it. */
const HARMLESS = [
  ...["description", "costOfMistake", "approval", "allow", "flag", "show", "critical", "untrusted"],
  ...["resultTokens", "timeout", "attempts", "agent", "events"],
];

/** What only a base may say. */
export function* ownProblems(own: JsonObject): Generator<ConfigProblem> {
  if (own.locked !== undefined) yield { path: ["locked"], message: "is only for a base" };
  for (const { path } of operatorSecretsIn(own))
    yield { path, message: "names a secret of the operator's, which only a base may" };
}

/** A lock on a key that is not there would hide a typo, and so lock nothing. */
export function* baseProblems(base: JsonObject): Generator<ConfigProblem> {
  if (base.extends !== undefined) yield { path: ["extends"], message: "cannot stand in a base" };
  for (const [index, lock] of locksOf(base).entries()) {
    if (expand(base, lock.split(".")).length > 0) continue;
    const message = "names no key of this base; to lock one that is left out, write it with its default";
    yield { path: ["locked", index], message };
  }
}

/** What the tenant's `own` document has changed that it may not. `whole` is the two merged. */
export function* overrideProblems(base: JsonObject, own: JsonObject, whole: JsonObject): Generator<ConfigProblem> {
  for (const path of locksOf(base).flatMap((lock) => expand(base, lock.split(".")))) {
    for (const changed of differences(valueAt(base, path), valueAt(whole, path), path))
      yield { path: changed, message: "is locked by the operator" };
  }

  const guarded = guardedEntries(base).filter((entry) => valueAt(whole, entry) !== undefined);
  for (const entry of guarded) {
    for (const path of differences(valueAt(base, entry), valueAt(whole, entry), entry)) {
      if (!HARMLESS.includes(`${path[2]}`))
        yield { path, message: `cannot be overridden, since ${entry.join(".")} holds a secret of the operator's` };
    }
  }
  for (const name of guardedVarsOf(whole)) {
    if (valueAt(own, ["vars", name]) !== undefined)
      yield { path: ["vars", name], message: "goes with a secret of the operator's, so only the operator can set it" };
  }

  // A model of its own would spend the operator's money at a price that the tenant chose.
  const providers = guarded.flatMap(([key, name]) => (key === "providers" ? name : []));
  for (const [path, provider] of stringsIn(whole)) {
    const user = path.slice(0, -1);
    if (path.at(-1) === "provider" && providers.includes(provider) && !isSameAt(base, whole, user))
      yield { path: user, message: `uses the operator's provider "${provider}", so it must be as the base has it` };
  }
}

/** Addresses that would fail each call, for want of a variable. */
export function* unsetVariables(whole: JsonObject, vars: JsonObject): Generator<ConfigProblem> {
  for (const [path, text] of stringsIn(whole)) {
    if (!/url$/i.test(`${path.at(-1)}`)) continue;
    for (const [, name = ""] of text.matchAll(/\{vars\.([^{}]+)\}/g)) {
      if (!Object.hasOwn(vars, name)) yield { path, message: `needs the variable "${name}", which this tenant lacks` };
    }
  }
}

export function locksOf({ locked }: JsonObject): string[] {
  return Array.isArray(locked) ? locked.map(String) : [];
}

/** The paths in a document that a lock stands for. */
function expand(value: Json | undefined, [step, ...rest]: string[]): Path[] {
  if (step === undefined) return [[]];
  if (!isJsonObject(value)) return [];
  const keys = Object.keys(value).filter((key) => step === "*" || key === step);
  return keys.flatMap((key) => expand(value[key], rest).map((path) => [key, ...path]));
}
