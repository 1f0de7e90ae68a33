import type { JsonObject } from "@arreio/core";
import { FORM_TYPE } from "../http/request.ts";
import { type Argument, described, unlessUnsupported } from "./arguments.ts";
import { typesOf } from "./keywords.ts";
import { fieldsOf, merge } from "./merge.ts";
import { type Note, objectOf, quote, type Spec, Unsupported } from "./spec.ts";
import { shapeOf, styleOf } from "./styles.ts";

const JSON_TYPE = "application/json";
/** Best first. The last stands for types with a wildcard, which JSON is one of. */
const JSON_TYPES = [
  /^application\/json\s*(;|$)/i,
  /^[\w.-]+\/([\w.-]+\+)?json\s*(;|$)/i,
  /^(\*|application)\/\*(\+json)?$/i,
];

export interface Body {
  format: "json" | "form" | "none";
  /** Unless it is the format's own. */
  contentType?: string;
  arguments: Argument[];
}

export function bodyOf(spec: Spec, method: string, written: JsonObject | undefined, note: Note): Body {
  const content = objectOf(written?.content);
  const types = Object.keys(content);
  if (!written || types.length === 0) return { format: "none", arguments: [] };
  if (method === "GET") {
    if (written.required === true) throw new Unsupported("it needs a body, which a GET cannot have");
    note("its body is left out, since a GET cannot have one");
    return { format: "none", arguments: [] };
  }

  const [json] = JSON_TYPES.flatMap((wanted) => types.filter((type) => wanted.test(type)));
  const type = json ?? types.find((one) => one.toLowerCase().startsWith(FORM_TYPE));
  if (!type) throw new Unsupported(`its body is ${types.map(quote).join(" or ")}, and a tool sends JSON or a form`);
  const { schema = {}, encoding } = objectOf(content[type]);
  const merged = merge(spec, schema);
  const { keywords, choices } = merged;
  if (isFile(keywords)) throw new Unsupported("its body is a file");

  const fields = fieldsOf(spec, merged).map((field): Argument => ({ ...field, in: "field" }));
  const isRecord = fields.length > 0 && choices.length === 0 && !typesOf(keywords).includes("array");
  const whole: Argument = {
    name: "body",
    in: "body",
    schema: described(schema, written),
    isRequired: written.required === true,
  };
  if (json) {
    const isOpen = keywords.additionalProperties || keywords.patternProperties;
    const contentType = json === JSON_TYPE || json.includes("*") ? undefined : json;
    return { format: "json", contentType, arguments: isRecord && !isOpen ? fields : [whole] };
  }

  const encodings = new Map(Object.entries(objectOf(encoding)));
  if (isRecord) {
    const styled = fields.flatMap((field) =>
      unlessUnsupported(`the form field ${quote(field.name)}`, field.isRequired, note, () => [
        formField(spec, field, objectOf(encodings.get(field.name))),
      ]),
    );
    return { format: "form", arguments: styled };
  }
  if (encodings.size > 0 || !shapeOf(spec, schema).isObject)
    throw new Unsupported("its form has no one list of fields");
  return { format: "form", arguments: keywords.additionalProperties === false && choices.length === 0 ? [] : [whole] };
}

function formField(spec: Spec, field: Argument, encoding: JsonObject): Argument {
  if (isFile(merge(spec, field.schema).keywords)) throw new Unsupported("is a file");
  // With no style, a list repeats the field and an object goes as JSON, in OpenAPI as in a tool.
  if (encoding.style === undefined && encoding.explode === undefined) return field;
  const style = styleOf(spec, field.schema, encoding);
  if (style === "spread") throw new Unsupported("is an object whose properties go by themselves");
  return { ...field, style };
}

function isFile({ type, format }: JsonObject): boolean {
  return type === "file" || format === "binary";
}
