import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { isNullable, plainKeywords } from "./keywords.ts";
import { fieldsOf, merge } from "./merge.ts";
import { Names, slug } from "./names.ts";
import { type Note, type Spec, textOf } from "./spec.ts";

/** In one tool. References that fan out can make millions from a few lines. */
export const MAX_SCHEMAS = 1_000;

export class TooManySchemas extends Error {}

/** Writes out the schemas of one tool's arguments, down to `maxDepth`. Only those that hold themselves stay `$ref`s. */
export class Schemas {
  readonly defs: JsonObject = {};
  readonly #spec: Spec;
  readonly #maxDepth: number;
  readonly #note: Note;
  readonly #open = new Set<Json>();
  readonly #recursive = new Map<Json, string>();
  readonly #names = new Names();
  #count = 0;

  constructor(spec: Spec, maxDepth: number, note: Note) {
    this.#spec = spec;
    this.#maxDepth = maxDepth;
    this.#note = note;
  }

  convert(written: Json | undefined, depth = 0): JsonObject {
    if (++this.#count > MAX_SCHEMAS) throw new TooManySchemas();
    if (!isJsonObject(written)) return {};
    const ref = Object.keys(written).length === 1 ? textOf(written.$ref) : "";
    const schema = ref ? this.#spec.at(ref) : written;

    if (this.#open.has(schema) && !this.#recursive.has(schema))
      this.#recursive.set(schema, this.#names.take(slug(ref.split("/").at(-1) ?? "") || "nested"));
    if (!this.#recursive.has(schema)) {
      this.#open.add(schema);
      const converted = this.#level(schema, depth);
      this.#open.delete(schema);
      const name = this.#recursive.get(schema);
      if (name === undefined) return converted;
      this.defs[name] = converted;
    }
    return { $ref: `#/$defs/${this.#recursive.get(schema)}` };
  }

  #level(schema: Json, depth: number, applied?: ReadonlySet<Json>): JsonObject {
    const merged = merge(this.#spec, schema, applied);
    const { keywords, choices, parts } = merged;
    const converted = plainKeywords(keywords, this.#note);
    const isList = [converted.type].flat().includes("array");
    // Some providers refuse a list with no `items`.
    if (isList) converted.items = {};
    if (depth >= this.#maxDepth) {
      if (keywords.properties || keywords.items || choices.length > 0)
        this.#note(`its input is too large to describe whole, so it is unchecked below level ${depth + 1}`);
      return converted;
    }

    const fields = fieldsOf(this.#spec, merged);
    const required = fields.filter(({ isRequired }) => isRequired).map(({ name }) => name);
    if (fields.length > 0)
      converted.properties = Object.fromEntries(
        fields.map(({ name, schema }) => [name, this.convert(schema, depth + 1)]),
      );
    if (required.length > 0) converted.required = required;
    if (isList && !keywords.prefixItems) converted.items = this.convert(keywords.items, depth + 1);

    // It speaks of the properties that are not listed here, and some of those are listed in the choices or by pattern.
    const others = choices.length > 0 || applied || keywords.patternProperties ? true : keywords.additionalProperties;
    if (others === false) converted.additionalProperties = false;
    if (isJsonObject(others)) converted.additionalProperties = this.convert(others, depth + 1);

    // Always anyOf: the choices of a oneOf often overlap, and only a discriminator tells them apart.
    const unions = choices.flatMap((choice) => {
      const anyOf = choice.map((one) => this.#choice(one, depth, parts));
      if (anyOf.some((one) => Object.keys(one).length === 0)) return [];
      return { anyOf: isNullable(keywords) ? [...anyOf, { type: "null" }] : anyOf };
    });
    return { ...converted, ...(unions.length > 1 ? { allOf: unions } : unions[0]) };
  }

  #choice(schema: Json, depth: number, applied: ReadonlySet<Json>): JsonObject {
    if (++this.#count > MAX_SCHEMAS) throw new TooManySchemas();
    return this.#level(schema, depth + 1, applied);
  }
}
