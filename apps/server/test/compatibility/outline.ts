import { digest } from "@arreio/core";

/** What decides whether a value fits a schema, beside the keywords that hold further schemas. */
const PLAIN = /^(type|enum|const|required|pattern|format|multipleOf|uniqueItems|(min|max|exclusiveM).*)$/;
/** A schema that is longer than this is stored once, under its hash. */
const INLINE_CHARS = 70;

/**
 * What the API and the config promise, with no prose. Each route is two schemas, of all that it takes and all that it
 * gives, so that one comparison of schemas covers parameters, bodies, statuses and media types.
 */
export function outline(openapi, config) {
  const shapes = {};

  function shapeOf(schema, document) {
    if (typeof schema === "boolean") return schema;
    const inner = (part) => shapeOf(part, document);
    if (schema.$ref) {
      const { $ref } = schema;
      if (!($ref in shapes)) {
        // Holds the place, since a schema may refer to itself.
        shapes[$ref] = true;
        const [, ...keys] = $ref.split("/");
        shapes[$ref] = inner(keys.reduce((node, key) => node[key], document));
      }
      return { $ref };
    }
    const shape = {};
    for (const [key, value] of Object.entries(schema)) {
      if (PLAIN.test(key)) shape[key] = value;
      else if (key === "properties") shape[key] = mapValues(value, inner);
      else if (["anyOf", "oneOf", "allOf"].includes(key)) shape[key] = value.map(inner);
      else if (["items", "additionalProperties", "propertyNames"].includes(key)) shape[key] = inner(value);
      else if (!["description", "title", "default", "deprecated", "examples", "$schema", "$defs"].includes(key))
        throw new Error(`The keyword "${key}" is not compared yet, so a break could hide in it.`);
    }
    const text = JSON.stringify(shape);
    if (text.length <= INLINE_CHARS) return shape;
    const $ref = digest(text).slice(0, 8);
    shapes[$ref] = shape;
    return { $ref };
  }

  const takes = { config: shapeOf(config, config) };
  const gives = {};
  for (const [path, methods] of Object.entries(openapi.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      takes[route] = shapeOf(requestOf(operation), openapi);
      gives[route] = shapeOf(object(mapValues(operation.responses, byMediaType)), openapi);
    }
  }
  return { takes, gives, shapes };
}

/** As JSON, with a line for each route and each shape. */
export function print(record) {
  const lines = (part) => Object.entries(part).map((entry) => entry.map((side) => JSON.stringify(side)).join(":"));
  const parts = Object.entries(record).map(([name, part]) => `"${name}":{\n${lines(part).join(",\n")}\n}`);
  return `{${parts.join(",\n")}}\n`;
}

function requestOf({ parameters = [], requestBody, security = [] }) {
  const parts = parameters.map(({ in: place, name, schema, required }) => [`${place} ${name}`, schema, required]);
  if (requestBody) parts.push(["body", byMediaType(requestBody), requestBody.required]);
  const required = parts.filter(([, , needed]) => needed).map(([name]) => name);
  return { ...object(Object.fromEntries(parts)), required: security.length > 0 ? [...required, "key"] : required };
}

const byMediaType = ({ content = {} }) => object(mapValues(content, ({ schema = {} }) => schema));
const object = (properties) => ({ type: "object", properties });
const mapValues = (map, change) => Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value)]));
