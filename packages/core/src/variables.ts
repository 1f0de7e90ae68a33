import type { ToolSpec } from "./config/schema.ts";
import type { Event } from "./events.ts";
import { evaluate, type Scope } from "./expressions.ts";
import { isJsonObject, type Json, type JsonObject } from "./json.ts";
import type { Outcome } from "./words.ts";

const MAX_VARIABLE_CHARS = 16_000;

/**
 * Takes from an outcome what its tool's `save` keeps, and narrows it by its `select`. A variable that gets no value is
 * unset: the old one would be of the record that was asked for before.
 */
export function sifted(tool: ToolSpec | undefined, outcome: Outcome, scope: Scope): Outcome {
  const { status, result, problem } = outcome;
  const valueBy = (source: string) => (status === "ok" && !problem ? variable(source, { ...scope, result }) : null);
  const saved = tool?.save && Object.entries(tool.save).map(([name, source]) => [name, valueBy(source)]);
  return {
    ...outcome,
    ...(saved && { saved: Object.fromEntries(saved) }),
    ...(tool?.select && status === "ok" && { result: selected(tool, result), whole: result }),
  };
}

/** As much of a good result as may be seen. */
export function selected({ select }: Pick<ToolSpec, "select">, result: Json): Json {
  if (!select) return result;
  const paths = select.map((path) => path.split("."));
  return paths.length > 0 ? pick(result, paths) : {};
}

/** What the end of a call does to the session's variables, if anything. */
export function savedBy(event: Event): JsonObject | undefined {
  return event.type === "call.finished" || event.type === "call.refused" ? event.saved : undefined;
}

export function withSaved(vars: JsonObject | undefined, saved: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries({ ...vars, ...saved }).filter(([, value]) => value !== null));
}

/** A path goes through a list to each of its items. What has no fields to choose from is withheld. */
function pick(value: Json, paths: string[][]): Json {
  if (paths.some((path) => path.length === 0)) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, paths));
  if (!isJsonObject(value)) return null;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, child]) => {
      const rests = paths.flatMap(([first, ...rest]) => (first === key ? [rest] : []));
      return rests.length > 0 ? [[key, pick(child, rests)]] : [];
    }),
  );
}

function variable(source: string, scope: Scope): Json {
  try {
    const value = evaluate(source, scope);
    return JSON.stringify(value).length <= MAX_VARIABLE_CHARS ? value : null;
  } catch {
    return null;
  }
}
