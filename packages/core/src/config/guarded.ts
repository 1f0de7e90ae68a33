import { type JsonObject, stringsIn } from "../json.ts";
import type { Path } from "./problem.ts";
import { OPERATOR_SECRET } from "./values.ts";

// An entry that holds a secret of the operator's, such as a tool or a provider, is guarded: the operator alone says
// where it sends that secret, and with what.

/** As an address or an expression names a variable. */
const VARIABLE = /\{vars\.([^{}]+)\}|(?<![\w.])vars\s*(?:\.\s*(\w+)|\[\s*["']([^"']+))/g;

export interface ConfigVars {
  vars: JsonObject;
  /** Those that a guarded entry reads. No tenant's document can set them. */
  guardedVars: readonly string[];
}

/** Where a document names a secret of the operator's. */
export function operatorSecretsIn(document: object): { path: Path; name: string }[] {
  return [...stringsIn(document)].flatMap(([path, name]) =>
    path.at(-1) === "secret" && name.startsWith(OPERATOR_SECRET) ? { path, name } : [],
  );
}

/** The paths of the guarded entries, such as `["tools", "refund"]`. */
export function guardedEntries(document: object): Path[] {
  const entries = operatorSecretsIn(document).map(({ path }) => path.slice(0, 2));
  return [...new Map(entries.map((path) => [path.join("."), path])).values()];
}

export function guardedVarsOf(document: object): string[] {
  const sections = document as Record<string, Record<string, object>>;
  const texts = guardedEntries(document).flatMap(([key = "", name = ""]) => [...stringsIn(sections[key]?.[name])]);
  const names = texts.flatMap(([, text]) => [...text.matchAll(VARIABLE)].map((found) => found.slice(1).join("")));
  return [...new Set(names)];
}

/**
 * The variables of a run that started with `pinned`. They are those of the present, except that what guarded its
 * secrets then still does, even if the tenant has since been left free to set it.
 */
export function varsOf(operators: JsonObject, present: ConfigVars, pinned = present): JsonObject {
  const isGuarded = ([name]: [string, unknown]) => pinned.guardedVars.includes(name);
  return Object.fromEntries([
    ...Object.entries(pinned.vars),
    ...Object.entries(present.vars).filter((entry) => !isGuarded(entry)),
    ...Object.entries(operators),
  ]);
}
