import { Ajv2020, type ErrorObject } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { LRUCache } from "lru-cache";
import { isJsonObject, type Json, type JsonObject } from "../json.ts";
import { compilePattern, metered } from "../patterns.ts";

const MAX_CACHED_VALIDATORS = 2_000;
const MAX_REPORTED_ERRORS = 10;
const OPENING_KEYWORDS = ["additionalProperties", "unevaluatedProperties", "patternProperties", "$ref"];

/** Says what is wrong with a value, in words that a model can correct itself from. */
export type Validate = (value: Json) => string | undefined;

const patternEngine = (foreign: boolean) =>
  Object.assign(
    (pattern: string) => {
      const compiled = foreign ? compileIfAble(pattern) : compilePattern(pattern);
      return { test: (text: string) => compiled?.test(text) ?? true, toString: () => pattern };
    },
    { code: "re2" },
  );

const metaSchemaChecker = new Ajv2020();
const validators = new LRUCache({ max: MAX_CACHED_VALIDATORS, memoMethod: compile });

/**
 * Throws if `schema` is not a usable JSON Schema. An unknown keyword or format is a typo, unless the schema is
 * `foreign`: written by the target, where the tenant cannot correct it.
 */
export function validatorFor(schema: JsonObject, { foreign = false } = {}): Validate {
  return validators.memo(JSON.stringify([schema, foreign]));
}

/**
 * The schema that the model sees and is held to. Bound arguments are left out. Where properties are listed, others
 * are refused unless the schema says otherwise: they would reach the target unchecked.
 */
export function modelSchema({ $schema: _, ...schema }: JsonObject, bound: readonly string[]): JsonObject {
  if (Array.isArray(schema.required)) schema.required = schema.required.filter((name) => !bound.includes(`${name}`));
  if (!isJsonObject(schema.properties)) return schema;
  schema.properties = Object.fromEntries(Object.entries(schema.properties).filter(([name]) => !bound.includes(name)));
  return OPENING_KEYWORDS.some((keyword) => keyword in schema) ? schema : { ...schema, additionalProperties: false };
}

function compile(source: string): Validate {
  const [schema, foreign]: [JsonObject, boolean] = JSON.parse(source);
  // An asynchronous validator returns a promise, which would pass for "valid".
  if (schema.$async) throw new Error("$async is not supported");
  if (!metaSchemaChecker.validateSchema(schema)) throw new Error(describe(metaSchemaChecker.errors));

  // One instance for each schema, so that an `$id` in one tenant's cannot be reached from another's.
  const ajv = new Ajv2020({
    meta: false,
    validateSchema: false,
    allErrors: true,
    ownProperties: true,
    strictSchema: !foreign,
    logger: false,
    strictTypes: false,
    strictTuples: false,
    keywords: ["example"],
    code: { regExp: patternEngine(foreign) },
  });
  const validate = formats.default(ajv).compile(schema);
  return (input) => {
    try {
      return metered(() => validate(input)) ? undefined : describe(validate.errors);
    } catch (error) {
      return `could not be checked: ${(error as Error).message}`;
    }
  };
}

/** Zod writes a lookahead even for an email address. Such a pattern is left to the target that wrote it. */
function compileIfAble(pattern: string) {
  try {
    return compilePattern(pattern);
  } catch {
    return undefined;
  }
}

function describe(errors: ErrorObject[] | null | undefined): string {
  return (errors ?? [])
    .slice(0, MAX_REPORTED_ERRORS)
    .map(({ instancePath, message, params }) => {
      const detail = params.additionalProperty ?? params.allowedValues;
      const path = instancePath.slice(1).replaceAll("/", ".");
      return `${path ? `${path} ` : ""}${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
    })
    .join("; ");
}
