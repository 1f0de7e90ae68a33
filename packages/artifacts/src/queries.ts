import { type ArtifactParameter, type ArtifactValue, artifactParameter } from "@arreio/contract";
import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { z } from "zod";

/** The key of an object that stands for a parameter's value. */
const PLACEHOLDER = "$param";

export const identifier = z.string().regex(/^[A-Za-z][A-Za-z0-9_]{0,63}$/);

export const query = z.strictObject({
  tool: z.string().max(64).describe("One of your tools that only reads."),
  input: z
    .record(z.string(), z.unknown())
    .describe(`The tool's arguments. Put {"${PLACEHOLDER}": "NAME"} where a parameter's value goes.`)
    .optional(),
  params: z.record(identifier, artifactParameter).optional(),
});

export interface Query {
  tool: string;
  input: JsonObject;
  params: Record<string, ArtifactParameter>;
}

export type Values = Record<string, ArtifactValue>;
export type Fault = { path: string; message: string };

const date = z.iso.date();

/** What is wrong with a query as it was declared. */
export function* faultsOf({ input, params }: Query): Generator<Fault> {
  if (isPlaceholder(input)) yield { path: "input", message: "cannot be a parameter as a whole" };

  const used = new Set<Json | undefined>();
  for (const placeholder of placeholdersIn(input)) {
    const name = placeholder[PLACEHOLDER];
    used.add(name);
    if (Object.keys(placeholder).length > 1) yield { path: "input", message: `has other keys beside ${PLACEHOLDER}` };
    if (typeof name !== "string" || !Object.hasOwn(params, name))
      yield { path: "input", message: `uses ${JSON.stringify(name)}, which is not in params` };
  }

  for (const [name, parameter] of Object.entries(params)) {
    const path = `params.${name}`;
    if (!used.has(name)) {
      const message = `is not used: put {"${PLACEHOLDER}": "${name}"} in input as a whole value, never inside text`;
      yield { path, message };
    }
    if ((parameter.type === "enum") !== (parameter.values !== undefined))
      yield { path, message: "must have values if it is an enum, and only then" };
    if ((parameter.default ?? parameter.example) === undefined)
      yield { path, message: "needs a default or an example" };
    for (const key of ["default", "example"] as const) {
      const message = parameter[key] !== undefined && mismatch(parameter, parameter[key]);
      if (message) yield { path: `${path}.${key}`, message };
    }
  }
}

/** The values that a query is checked with. A default comes first, since that is what a page opens with. */
export function sampleValues({ params }: Query): Values {
  return mapValues(params, (parameter) => (parameter.default ?? parameter.example) as ArtifactValue);
}

/** A page's values, completed with the defaults. */
export function checkValues({ params }: Query, given: Values): { values: Values; faults: Fault[] } {
  const values: Values = {};
  const faults = Object.keys(given)
    .filter((name) => !Object.hasOwn(params, name))
    .map((name) => ({ path: `params.${name}`, message: "is not a parameter of this query" }));
  for (const [name, parameter] of Object.entries(params)) {
    const value = Object.hasOwn(given, name) ? given[name] : parameter.default;
    const message = value === undefined ? "is required" : mismatch(parameter, value);
    if (message) faults.push({ path: `params.${name}`, message });
    else values[name] = value as ArtifactValue;
  }
  return { values, faults };
}

/** A value takes the place of a whole placeholder. No text is ever searched or joined. */
export function bind({ input }: Query, values: Values): JsonObject {
  const fill = (value: Json): Json => {
    if (isPlaceholder(value)) return values[value[PLACEHOLDER] as string] as ArtifactValue;
    if (Array.isArray(value)) return value.map(fill);
    return isJsonObject(value) ? mapValues(value, fill) : value;
  };
  return mapValues(input, fill);
}

export function mapValues<From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

function mismatch({ type, values = [] }: ArtifactParameter, value: ArtifactValue): string | undefined {
  if (type === "enum") return values.includes(value) ? undefined : `must be one of ${JSON.stringify(values)}`;
  if (type === "date") return date.safeParse(value).success ? undefined : "must be a date, as YYYY-MM-DD";
  return typeof value === type ? undefined : `must be a ${type}`;
}

function isPlaceholder(value: Json): value is JsonObject & { [PLACEHOLDER]: Json } {
  return isJsonObject(value) && Object.hasOwn(value, PLACEHOLDER);
}

function placeholdersIn(value: Json): JsonObject[] {
  if (isPlaceholder(value)) return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(placeholdersIn) : [];
}
