import { hasRoundedNumber, isJsonObject, type Json, MAX_JSON_DEPTH, nestsTooDeep, type Path } from "@arreio/core";
import { invalid, invalidField, notFound, Refusal } from "@arreio/runtime";
import type { z } from "zod";
import { type FieldProblem, formatPath, parseFields } from "../issues.ts";
import type { App } from "./access.ts";

const MAX_REPORTED_FIELDS = 20;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads JSON bodies, and checks each part of a request against its zod schema. */
export function parseRequests(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/json", { parseAs: "buffer" }, async (_request: unknown, bytes: Buffer) =>
    bytes.length === 0 ? undefined : readJson(bytes),
  );

  app.setValidatorCompiler(({ schema, httpPart, method, url }) => (input) => {
    const parsed = parseFields(schema as z.ZodType, httpPart === "querystring" ? nested(input) : (input ?? {}));
    if (!parsed.problems) return { value: parsed.data };
    // A PUT makes the thing that its path names. For any other method, an id that cannot be one names nothing.
    if (httpPart === "params" && method !== "PUT")
      return { error: notFound(/^\/v1\/(\w+?)s\//.exec(url)?.[1]?.replace(/ie$/, "y") ?? "resource") };
    return { error: refusalOf(parsed.problems) };
  });
}

/** Gathers `metadata.KEY=VALUE`, which OpenAPI's clients write as `metadata[KEY]=VALUE`, into one object. */
function nested(query: Record<string, unknown> = {}): object {
  const pairs = Object.entries(query).map(([name, value]) => {
    const [, dotted, bracketed] = /^metadata(?:\.(.+)|\[(.+)\])$/s.exec(name) ?? [];
    return { name, key: dotted ?? bracketed, value };
  });
  const metadata = pairs.flatMap(({ key, value }) => (key === undefined ? [] : [[key, value]]));
  const others = pairs.flatMap(({ name, key, value }) => (key === undefined ? [[name, value]] : []));
  return metadata.length > 0 ? { ...Object.fromEntries(others), metadata: Object.fromEntries(metadata) } : query;
}

/** For input that is no whole part of an HTTP request. `at` is where the client put it. */
export function parseOrRefuse<Schema extends z.ZodType>(schema: Schema, input: unknown, ...at: Path): z.output<Schema> {
  const parsed = parseFields(schema, input);
  if (parsed.problems) throw refusalOf(parsed.problems, at);
  return parsed.data;
}

function refusalOf(problems: FieldProblem[], at: Path = []): Refusal {
  const reported = problems.slice(0, MAX_REPORTED_FIELDS);
  return invalid(reported.map(({ path, message }) => ({ path: formatPath([...at, ...path]), message })));
}

export function readJson(bytes: Buffer): unknown {
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    // The parser's own message quotes the body, which may hold a secret.
    const place = / at position \d+/.exec((error as Error).message)?.[0] ?? "";
    throw new Refusal(400, "invalid_json", `The body is not valid JSON in UTF-8${place}.`);
  }
  for (const [field, value] of isJsonObject(body) ? Object.entries(body) : [["", body as Json] as const]) {
    if (nestsTooDeep([value])) throw invalidField(field, `nests deeper than the limit of ${MAX_JSON_DEPTH} levels`);
    if (hasRoundedNumber(value))
      throw invalidField(field, "has a number past 2^53, which would be rounded: send it as a string");
  }
  return body;
}
