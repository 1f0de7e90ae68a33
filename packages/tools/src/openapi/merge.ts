import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { listOf, objectOf, type Spec, textOf, Unsupported } from "./spec.ts";

/** The schemas that one can be made of, through `$ref` and `allOf`. */
const MAX_PARTS = 500;
const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];

/** One level of a schema, with its `$ref` and `allOf` worked in. What it holds is still as the spec wrote it. */
export interface Merged {
  keywords: JsonObject;
  /** A value fits one schema of each list. */
  choices: Json[][];
  /** Every schema that went into it, and those that were given as `applied`. */
  parts: Set<Json>;
}

/**
 * `applied` has the schemas that hold for the same value already. Leaving them out ends the circle in which a Pet is
 * one of Cat and Dog, and a Cat is all of Pet and more.
 */
export function merge(spec: Spec, schema: Json | undefined, applied: ReadonlySet<Json> = new Set()): Merged {
  const merged: Merged = { keywords: Object.create(null), choices: [], parts: new Set(applied) };
  const add = (part: Json | undefined) => {
    if (!isJsonObject(part) || merged.parts.has(part)) return;
    if (merged.parts.add(part).size > MAX_PARTS) throw new Unsupported(`a schema has more than ${MAX_PARTS} parts`);
    const { $ref, allOf, oneOf, anyOf, ...own } = part;
    for (const [keyword, value] of Object.entries(own)) {
      const earlier = merged.keywords[keyword];
      merged.keywords[keyword] = earlier === undefined ? value : both(keyword, earlier, value);
    }
    merged.choices.push(...[oneOf, anyOf].map(listOf).filter(({ length }) => length > 0));
    if (typeof $ref === "string") add(spec.at($ref));
    listOf(allOf).forEach(add);
  };
  add(schema);
  return merged;
}

/** Where two cannot be made one, as with descriptions and patterns, the first stands. */
function both(keyword: string, a: Json, b: Json): Json {
  if (typeof a === "number" && typeof b === "number") {
    if (LOWER_BOUNDS.includes(keyword)) return Math.max(a, b);
    if (UPPER_BOUNDS.includes(keyword)) return Math.min(a, b);
  }
  if (keyword === "required") return [...new Set([...listOf(a), ...listOf(b)])];
  if (keyword === "items") return { allOf: [a, b] };
  if (keyword === "enum" || keyword === "type") {
    const others = new Set([b].flat());
    const narrowed = [a].flat().map((one) => (one === "number" && others.has("integer") ? "integer" : one));
    const shared = narrowed.filter((one) => others.has(one));
    return shared.length > 0 ? shared : a;
  }
  if (keyword !== "properties") return a;
  const properties = new Map(Object.entries(objectOf(a)));
  for (const [name, schema] of Object.entries(objectOf(b))) {
    const earlier = properties.get(name);
    properties.set(name, earlier === undefined ? schema : { allOf: [earlier, schema] });
  }
  return Object.fromEntries(properties);
}

/** The properties that a request may have. One that is `readOnly` is only for responses, even if it is required. */
export function fieldsOf(spec: Spec, { keywords }: Merged): { name: string; schema: Json; isRequired: boolean }[] {
  const required = new Set(listOf(keywords.required).map(textOf));
  const schemas = new Map(Object.entries(objectOf(keywords.properties)));
  for (const name of required) if (!schemas.has(name)) schemas.set(name, {});
  return [...schemas]
    .filter(([, schema]) => schema !== false && merge(spec, schema).keywords.readOnly !== true)
    .map(([name, schema]) => ({ name, schema, isRequired: required.has(name) }));
}
