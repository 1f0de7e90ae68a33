import type { Json, JsonObject } from "@arreio/core";
import { FORM_TYPE } from "../http/request.ts";
import { listOf, objectOf, type Spec, textOf, Unsupported } from "./spec.ts";

const VERBS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const SWAGGER_STYLES: Record<string, JsonObject> = {
  csv: { explode: false },
  ssv: { style: "spaceDelimited", explode: false },
  tsv: { style: "tabDelimited", explode: false },
  pipes: { style: "pipeDelimited", explode: false },
  multi: { explode: true },
};

export interface Operation {
  method: string;
  path: string;
  id: string;
  tags: string[];
  own: JsonObject;
  /** What it shares with the other operations on its path. */
  shared: JsonObject;
}

/** What an operation takes, in the shape of OpenAPI 3. */
export interface Inputs {
  parameters: JsonObject[];
  body?: JsonObject;
}

/** `unread` hears of each path that has to be left out. */
export function operationsOf(spec: Spec, unread: (path: string, reason: string) => void): Operation[] {
  return Object.entries(objectOf(spec.root.paths)).flatMap(([path, item]) => {
    if (path.startsWith("x-")) return [];
    try {
      const shared = spec.follow(item);
      const verbs = Object.entries(shared).filter(([key]) => VERBS.includes(key.toLowerCase()));
      return [...verbs, ...Object.entries(objectOf(shared.additionalOperations))].map(([verb, node]) => {
        const own = objectOf(node);
        const tags = [own.tags].flat().map(textOf).filter(Boolean);
        return { method: verb.toUpperCase(), path, id: textOf(own.operationId), tags, own, shared };
      });
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      unread(path, error.message);
      return [];
    }
  });
}

export function inputsOf(spec: Spec, { own, shared }: Operation): Inputs {
  if ("$ref" in own) throw new Unsupported("the operation itself is a $ref; bundle the spec first");
  const all = [...listOf(shared.parameters), ...listOf(own.parameters)].map((node) => spec.follow(node));
  // The operation's own take the place of the path's.
  const parameters = [...new Map(all.map((one) => [identity(textOf(one.in), textOf(one.name)), one])).values()];
  if (spec.isSwagger) return fromSwagger(parameters, own.consumes ?? spec.root.consumes);
  return { parameters, body: own.requestBody ? spec.follow(own.requestBody) : undefined };
}

export function identity(where: string, name: string): string {
  return `${where} ${where === "header" ? name.toLowerCase() : name}`;
}

function fromSwagger(all: JsonObject[], consumes: Json | undefined): Inputs {
  const parameters = all.filter((one) => one.in !== "body" && one.in !== "formData").map(modernised);
  const types = [consumes].flat().map(textOf).filter(Boolean);
  const content = (offered: string[], media: JsonObject) => Object.fromEntries(offered.map((type) => [type, media]));

  const whole = all.findLast((one) => one.in === "body");
  const fields = all.filter((one) => one.in === "formData").map(modernised);
  if (whole && fields.length > 0) throw new Unsupported("it has both a body and form fields");
  if (whole) {
    const offered = types.length > 0 ? types : ["application/json"];
    return { parameters, body: { ...whole, content: content(offered, { schema: whole.schema ?? {} }) } };
  }
  if (fields.length === 0) return { parameters };

  const byName = (pick: (field: JsonObject) => Json) =>
    Object.fromEntries(fields.map((field) => [textOf(field.name), pick(field)]));
  const required = fields.filter((field) => field.required === true).map(({ name }) => textOf(name));
  const schema = { type: "object", properties: byName((field) => field.schema ?? {}), required };
  // Fields are a form, also where the operation inherits JSON from the top of the spec.
  const forms = types.filter((type) => /form/i.test(type));
  const media = { schema, encoding: byName((field) => field) };
  return {
    parameters,
    body: { required: required.length > 0, content: content(forms.length > 0 ? forms : [FORM_TYPE], media) },
  };
}

/** Swagger writes a parameter's schema among its own keys. */
function modernised(parameter: JsonObject): JsonObject {
  const { required: _, ...keywords } = parameter;
  const format = textOf(parameter.collectionFormat) || "csv";
  const style = Object.hasOwn(SWAGGER_STYLES, format) ? SWAGGER_STYLES[format] : { style: format };
  return { schema: keywords, ...parameter, ...(parameter.type === "array" && style) };
}
