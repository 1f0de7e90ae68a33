import { hasRoundedNumber, type Json, type JsonObject, unusableSchema } from "@arreio/core";
import { listOf, type Note, prose, quote, textOf } from "./spec.ts";

const MAX_DESCRIPTION_CHARS = 500;
const MAX_ENUM_VALUES = 1_000;
const MAX_PATTERN_CHARS = 1_000;
const TYPES = ["array", "boolean", "integer", "null", "number", "object", "string"];
const FORMATS = ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];
/** These say how a value is stored or shown, and nothing that a model needs. */
const IDLE_FORMATS = /^(u?int\d*|integer|float|double|number|string|password|)$/;
const COUNTS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
const UNCHECKED = [
  ...["$dynamicRef", "contains", "dependencies", "dependentRequired", "dependentSchemas", "if", "not"],
  ...["patternProperties", "prefixItems", "propertyNames"],
];

/** The keywords of a schema that hold no other schema, as JSON Schema 2020-12 has them and a config accepts them. */
export function plainKeywords(written: JsonObject, note: Note): JsonObject {
  const types = typesOf(written);
  const hints: string[] = [];
  const kept: JsonObject = { ...enumOf(written, types, hints, note), ...boundsOf(written) };

  const format = textOf(written.format);
  if (FORMATS.includes(format)) kept.format = format;
  else if (!IDLE_FORMATS.test(format)) hints.push(`Format: ${format}.`);

  const pattern = textOf(written.pattern);
  if (pattern && isUsablePattern(pattern)) kept.pattern = pattern;
  else if (pattern) {
    hints.push(`Pattern: ${pattern}`);
    note(`the pattern ${quote(pattern)} is not one that RE2 takes, so it is only described`);
  }

  for (const keyword of UNCHECKED) if (keyword in written) note(`the keyword ${keyword} is left to the API to check`);
  if (written.uniqueItems === true) kept.uniqueItems = true;
  if (isLiteral(written.default) && written.default !== null) kept.default = written.default;

  const texts = [written.description ?? written.title, hints.join(" ")];
  const description = texts
    .map((text) => prose(text, MAX_DESCRIPTION_CHARS))
    .join(" ")
    .trim();
  return {
    ...(types.length > 0 && { type: types.length === 1 ? (types[0] as string) : types }),
    ...(description && { description }),
    ...kept,
  };
}

export function isNullable(written: JsonObject): boolean {
  return written.nullable === true || written["x-nullable"] === true;
}

export function typesOf(written: JsonObject): string[] {
  // In YAML, a null with no quotes is not the word.
  const names = [written.type].flat().map((type) => (type === null ? "null" : textOf(type).toLowerCase()));
  const types = names.filter((name) => TYPES.includes(name));
  if (written.type == null) types.splice(0, 1, ...(written.properties ? ["object"] : written.items ? ["array"] : []));
  return [...new Set(types.length > 0 && isNullable(written) ? [...types, "null"] : types)];
}

function enumOf(written: JsonObject, types: string[], hints: string[], note: Note): JsonObject {
  const listed = written.const === undefined ? listOf(written.enum) : [written.const];
  if (listed.length === 0) return {};
  if (listed.length > MAX_ENUM_VALUES || !listed.every(isLiteral)) {
    note("an enum that is very long, or not of plain values, is left to the API to check");
    return {};
  }
  // YAML reads `[1, 2]` as numbers, whatever the type beside it says.
  const isText = types.filter((type) => type !== "null").join() === "string";
  const values = listed.map((value) => (isText && value !== null ? `${value}` : value));
  const kinds = types.map((type) => (type === "integer" ? "number" : type));
  if (kinds.length === 0 || values.some((value) => kinds.includes(value === null ? "null" : typeof value)))
    return { enum: [...new Set(isNullable(written) ? [...values, null] : values)] };
  // No value could pass both, as when a list's enum was meant for its items.
  hints.push(`Values: ${values.join(", ")}.`);
  return {};
}

function boundsOf(written: JsonObject): JsonObject {
  const bounds: JsonObject = {};
  const keep = (keyword: string, value: Json | undefined, fits = (_: number) => true) => {
    if (typeof value === "number" && isLiteral(value) && fits(value)) bounds[keyword] = value;
  };
  for (const [inclusive, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    // Before OpenAPI 3.1, the exclusive keyword was a switch on the other.
    keep(written[exclusive] === true ? exclusive : inclusive, written[inclusive]);
    keep(exclusive, written[exclusive]);
  }
  for (const keyword of COUNTS) keep(keyword, written[keyword], (count) => Number.isInteger(count) && count >= 0);
  // In floating point, 19.99 is no multiple of 0.01.
  keep("multipleOf", written.multipleOf, (step) => Number.isInteger(step) && step > 0);
  return bounds;
}

function isUsablePattern(pattern: string): boolean {
  // One that is written as /^…$/ would match nothing.
  if (pattern.length > MAX_PATTERN_CHARS || pattern.startsWith("/^")) return false;
  return [...unusableSchema([], { pattern })].length === 0;
}

function isLiteral(value: Json | undefined): value is string | number | boolean | null {
  if (typeof value === "number") return Number.isFinite(value) && !hasRoundedNumber(value);
  return value === null || typeof value === "string" || typeof value === "boolean";
}
