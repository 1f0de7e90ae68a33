import type { Json, JsonObject } from "@arreio/core";
import type { Place } from "../http/places.ts";
import { OWN_HEADERS } from "../http/schema.ts";
import { placeholdersOf } from "./address.ts";
import { fieldsOf, merge } from "./merge.ts";
import { identity } from "./operations.ts";
import { isCredential } from "./security.ts";
import { type Note, objectOf, quote, type Spec, textOf, Unsupported } from "./spec.ts";
import { shapeOf, styleOf } from "./styles.ts";

/** OpenAPI has other ways to describe the first two, and says to ignore them as parameters. */
const SET_HEADERS = ["accept", "content-type", ...OWN_HEADERS];
const ADVICE = new Map([
  ["accept", "; if the API needs another value than JSON, set it under headers"],
  ["idempotency-key", "; consider idempotent: true"],
]);
const SENSITIVE = /(api|subscription)[-_]?key$|(access|auth|api)[-_]?token$|secret$|password$|^cookie$/i;
/** With one of these a model could make a read act. */
const METHOD_OVERRIDE = /^(x-(http-)?method(-override)?|_method)$/i;

/** One thing that the model fills in. */
export interface Argument {
  /** What the API calls it. */
  name: string;
  in: NonNullable<Place["in"]> | "path" | "field";
  style?: Place["style"];
  schema: Json;
  isRequired: boolean;
}

/** `given` has the `identity` of what credentials fill in. */
export function parameterArguments(
  spec: Spec,
  parameters: JsonObject[],
  { path, given }: { path: string; given: Set<string> },
  note: Note,
): Argument[] {
  const inPath = placeholdersOf(path);
  const find = (where: string, name: string) => parameters.find((one) => one.in === where && textOf(one.name) === name);
  // Some specs write a query into the path, as in /search?q={q}.
  const fillers = inPath.map(
    (name) => find("path", name) ?? (path.includes(`${name}={${name}}`) ? find("query", name) : undefined),
  );
  const placed = inPath.map((name, index) =>
    pathArgument(spec, name, fillers[index] ?? { schema: { type: "string" } }, note),
  );
  const written = new URLSearchParams(path.split("#")[0]?.split("?")[1]);
  const others = parameters.flatMap((parameter) => {
    const [where, name] = [textOf(parameter.in), textOf(parameter.name)];
    if (given.has(identity(where, name)) || fillers.includes(parameter)) return [];
    if (where === "query" && written.has(name)) return [];
    const subject = `the ${where} parameter ${quote(name)}`;
    return unlessUnsupported(subject, parameter.required === true, note, () => argumentsOf(spec, parameter, note));
  });
  return [...placed, ...others];
}

/** What cannot be sent costs the operation if it is required. If not, the tool goes without it. */
export function unlessUnsupported(
  subject: string,
  isRequired: boolean,
  note: Note,
  read: () => Argument[],
): Argument[] {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const clause = error.message.startsWith("the $ref")
      ? `in ${subject}, ${error.message}`
      : `${subject} ${error.message}`;
    if (isRequired) throw new Unsupported(clause);
    note(`${clause}; it is optional, and left out`);
    return [];
  }
}

function pathArgument(spec: Spec, name: string, parameter: JsonObject, note: Note): Argument {
  const { schema = {}, content } = parameter;
  const { isList, isObject } = shapeOf(spec, schema);
  const style = textOf(parameter.style);
  if (isObject || content || style === "label" || style === "matrix")
    throw new Unsupported(`the path parameter ${quote(name)} is not sent as a plain value`);
  if (isList) note(`the path parameter ${quote(name)} takes one value, where the API takes a list`);
  const one = isList ? (merge(spec, schema).keywords.items ?? { type: "string" }) : schema;
  return { name, in: "path", schema: described(one, parameter), isRequired: true };
}

function argumentsOf(spec: Spec, parameter: JsonObject, note: Note): Argument[] {
  const { in: where, content } = parameter;
  const name = textOf(parameter.name);
  if (where === "path") throw new Unsupported("has no place in the path");
  if ((where !== "query" && where !== "header") || !name) throw new Unsupported("is of a kind that a tool cannot send");
  if (METHOD_OVERRIDE.test(name)) throw new Unsupported("would let the model choose the method");
  if (isCredential(parameter)) throw new Unsupported("is a credential, and the tool has another");
  if (where === "header" && SET_HEADERS.includes(name.toLowerCase())) {
    const advice = ADVICE.get(name.toLowerCase()) ?? "";
    note(`the header ${quote(name)} is no argument, since Arreio sets it${advice}`);
    return [];
  }
  if (SENSITIVE.test(name)) note(`${quote(name)} looks like a credential; if it is one, bind it to a secret`);

  const isRequired = parameter.required === true;
  const [type, media] = Object.entries(objectOf(content))[0] ?? [];
  const schema = (type ? objectOf(media).schema : parameter.schema) ?? { type: "string" };
  const argument = { name, in: where, schema: described(schema, parameter), isRequired } as const;
  if (type) {
    // A tool sends an object as JSON, and a scalar as it is.
    const { isList, isObject } = shapeOf(spec, schema);
    if (isList || isObject !== /json/i.test(type)) throw new Unsupported(`is sent as ${quote(type)}`);
    return [argument];
  }
  const style = styleOf(spec, schema, parameter);
  return style === "spread" ? spread(spec, argument) : [{ ...argument, style }];
}

function spread(spec: Spec, whole: Argument): Argument[] {
  const fields = fieldsOf(spec, merge(spec, whole.schema));
  // Left open, it would let the model send any parameter at all.
  if (fields.length === 0) throw new Unsupported("is an object with no properties of its own");
  if (fields.some(({ schema }) => shapeOf(spec, schema).isObject)) throw new Unsupported("has objects within it");
  return fields.map((field) => ({ ...field, in: whole.in, isRequired: whole.isRequired && field.isRequired }));
}

export function described(schema: Json, { description }: JsonObject): Json {
  return description ? { description, allOf: [schema] } : schema;
}
