import { inputProblems, type Json, type JsonObject } from "@arreio/core";
import { sendsBody } from "../http/places.ts";
import { httpSchema, METHODS } from "../http/schema.ts";
import { type Addressing, baseOf, pathTemplate } from "./address.ts";
import { type Argument, parameterArguments } from "./arguments.ts";
import { bodyOf } from "./body.ts";
import { Names, slug } from "./names.ts";
import { inputsOf, type Operation } from "./operations.ts";
import { MAX_SCHEMAS, Schemas, TooManySchemas } from "./schemas.ts";
import { identityOf, type Security } from "./security.ts";
import { type Note, objectOf, prose, quote, type Spec, Unsupported } from "./spec.ts";

const MAX_DESCRIPTION_CHARS = 1_000;
/** Tried in turn, until an input has few enough schemas. The first keeps a config within its limit on nesting. */
const DEPTHS = [12, 6, 4, 3, 2, 1, 0];
/** What every provider takes as an argument's name. */
const ARGUMENT_NAME = /^(?!vars\.|__proto__$)[\w.-]+$/;

export interface Importer extends Addressing {
  spec: Spec;
  security: Security;
  /** For what holds of the API, and not of one operation. */
  noteOnce: Note;
}

type Named = Argument & { key: string };

/** A tool as a config writes it, and what its secrets must hold. Throws `Unsupported`. */
export function toolOf(importer: Importer, operation: Operation, note: Note) {
  const { spec, security, noteOnce } = importer;
  const { method, path } = operation;
  if (!METHODS.some((known) => known === method)) throw new Unsupported(`a tool cannot send ${method}`);

  const inputs = inputsOf(spec, operation);
  const base = baseOf(spec, operation, importer, noteOnce);
  const credentials = security.credentials(operation, inputs.parameters, base, noteOnce);
  if (credentials.length > 0 && /^http:/i.test(base)) noteOnce(`credentials would go unencrypted to ${quote(base)}`);
  if (Object.keys(objectOf(operation.own.callbacks)).length > 0) note("its callbacks are left out");
  const body = bodyOf(spec, method, inputs.body, note);
  const taken = { path, given: new Set(credentials.map(identityOf)) };
  const offered = [...parameterArguments(spec, inputs.parameters, taken, note), ...body.arguments];

  const keys = credentials.filter((one) => one.in === "query");
  const all = named([
    ...offered,
    ...keys.map(({ name, value }): Argument => ({ name, in: "query", schema: value, isRequired: true })),
  ]);
  const [chosen, bound] = [all.slice(0, offered.length), all.slice(offered.length)];
  const usual = body.format === "none" || offered.some((one) => one.in === "body") ? "query" : "field";
  const keyOf = (name: string) => chosen.find((one) => one.in === "path" && one.name === name)?.key as string;

  const tool: JsonObject = {
    type: "http",
    description: descriptionOf(operation),
    ...(method === "GET" ? { effect: "read" } : { effect: "irreversible", approval: { by: ["admin"] } }),
    method,
    url: base + pathTemplate(path, keyOf),
    ...(body.format !== (sendsBody({ method, place: {} }) ? "json" : "none") && { body: body.format }),
    ...section("headers", [
      ...credentials.flatMap((one): [string, Json][] => (one.in === "header" ? [[one.name, one.value]] : [])),
      ...(body.contentType ? [["content-type", body.contentType] as [string, Json]] : []),
    ]),
    ...section("oauth", Object.entries(credentials.find((one) => one.in === "oauth")?.value ?? {})),
    ...section(
      "bind",
      bound.map(({ key, schema }) => [key, schema]),
    ),
    ...section("place", [
      ...chosen.flatMap((one) => placeEntry(one, usual)),
      ...bound.flatMap((one) => placeEntry(one)),
    ]),
    input: inputOf(spec, chosen, note),
  };
  refuseInvalid(tool);
  return { tool, secrets: credentials.flatMap(({ secrets }) => Object.entries(secrets)) };
}

function descriptionOf({ method, path, own, shared }: Operation): string {
  const { summary, description } = own.summary || own.description ? own : shared;
  const [short = "", long = ""] = [summary, description].map((text) => prose(text, MAX_DESCRIPTION_CHARS));
  const text = long.startsWith(short) ? long : `${short}\n\n${long}`;
  return prose(`${own.deprecated === true ? "Deprecated. " : ""}${text || `${method} ${path}`}`, MAX_DESCRIPTION_CHARS);
}

/** An argument goes by the API's name for it, unless that is taken or a provider would refuse it. */
function named(all: Argument[]): Named[] {
  const names = new Names();
  const exact = all.map(({ name }) => (ARGUMENT_NAME.test(name) && !names.has(name) ? names.take(name) : undefined));
  return all.map((argument, index) => {
    const plain = slug(argument.name) || "value";
    const where = argument.in === "field" || argument.in === "body" ? "body" : argument.in;
    return { ...argument, key: exact[index] ?? names.take(names.has(plain) ? `${where}_${plain}` : plain) };
  });
}

/** Says only what differs from the `usual`. */
function placeEntry({ key, name, in: where, style }: Named, usual?: Argument["in"]): [string, Json][] {
  const place = {
    ...(where !== usual && { in: where }),
    ...(name !== key && where !== "body" && { name }),
    ...(style && { style }),
  };
  return where === "path" || Object.keys(place).length === 0 ? [] : [[key, place]];
}

function inputOf(spec: Spec, all: Named[], note: Note): JsonObject {
  const required = all.filter(({ isRequired }) => isRequired).map(({ key }) => key);
  for (const depth of DEPTHS) {
    const notes: string[] = [];
    const schemas = new Schemas(spec, depth, (clause) => notes.push(clause));
    try {
      const properties = Object.fromEntries(all.map(({ key, schema }) => [key, schemas.convert(schema)]));
      notes.forEach(note);
      const defs = section("$defs", Object.entries(schemas.defs));
      return { type: "object", properties, ...(required.length > 0 && { required }), ...defs };
    } catch (error) {
      if (!(error instanceof TooManySchemas)) throw error;
    }
  }
  throw new Unsupported(`it has more than ${MAX_SCHEMAS} arguments`);
}

function section(key: string, entries: [string, Json][]): JsonObject {
  return entries.length > 0 ? { [key]: Object.fromEntries(entries) } : {};
}

/** By the checks that a config gets, so that no one operation can spoil the whole. */
function refuseInvalid(tool: JsonObject): void {
  const { data, error } = httpSchema.safeParse(tool);
  const [problem] = data ? inputProblems(["input"], data) : error.issues;
  if (problem) throw new Unsupported(`as a tool, its ${problem.path.join(".")} ${problem.message}`);
}
