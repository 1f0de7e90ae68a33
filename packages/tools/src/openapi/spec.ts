import { isUtf8 } from "node:buffer";
import querystring from "node:querystring";
import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import yaml from "js-yaml";

export const MAX_SPEC_MB = 64;
const MAX_REF_HOPS = 32;
const MAX_QUOTED_CHARS = 120;
/** YAML 1.2, in which a date or `no` is text, with merge keys. */
const YAML = yaml.CORE_SCHEMA.extend({ implicit: [(yaml as unknown as { types: { merge: yaml.Type } }).types.merge] });

/** Something that a tool cannot do as the spec describes it. The message is a clause with no full stop. */
export class Unsupported extends Error {}

/** Tells the reviewer where a tool differs from its operation. */
export type Note = (clause: string) => void;

/**
 * A spec as it was written. Real ones break the standard in small ways, so each part is read leniently, and only when
 * an operation needs it: a fault then costs that operation and no other. YAML's aliases can make it circular.
 */
export class Spec {
  readonly root: JsonObject;
  readonly isSwagger: boolean;

  /** Throws with words that follow the file's name. */
  constructor(bytes: Buffer) {
    if (bytes.length > MAX_SPEC_MB * 1024 * 1024) throw new Error(`is larger than the limit of ${MAX_SPEC_MB} MB`);
    if (!isUtf8(bytes)) throw new Error("is not UTF-8 text; save it as UTF-8");
    this.root = objectOf(parse(new TextDecoder().decode(bytes)));
    this.isSwagger = /^2(\.0)?$/.test(textOf(this.root.swagger));
    if (!this.isSwagger && !/^3(\.|$)/.test(textOf(this.root.openapi)))
      throw new Error("is not an OpenAPI spec: it has neither openapi: 3.x nor swagger: 2.0");
  }

  /** An object, or the one that it refers to, with whatever stands beside the `$ref`. */
  follow(node: Json | undefined): JsonObject {
    let found = objectOf(node);
    for (let hops = 0; typeof found.$ref === "string"; hops++) {
      const { $ref, ...beside } = found;
      if (hops === MAX_REF_HOPS) throw new Unsupported(`the $ref ${quote($ref)} leads in a circle`);
      found = { ...objectOf(this.at($ref)), ...beside };
    }
    return found;
  }

  at(ref: string): Json {
    if (!ref.startsWith("#")) throw new Unsupported(`the $ref ${quote(ref)} is in another file; bundle the spec first`);
    let found: Json | undefined = ref.startsWith("#/") ? this.root : undefined;
    for (const step of querystring.unescape(ref).split("/").slice(1)) {
      const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
      found = found && typeof found === "object" && Object.hasOwn(found, key) ? (found as JsonObject)[key] : undefined;
    }
    if (found === undefined) throw new Unsupported(`the $ref ${quote(ref)} points at nothing`);
    return found;
  }
}

function parse(text: string): Json {
  try {
    return yaml.load(text, { schema: YAML }) as Json;
  } catch (error) {
    const { reason, mark, message } = error as yaml.YAMLException;
    throw new Error(`is not valid YAML or JSON: ${reason ?? message}${mark ? `, on line ${mark.line + 1}` : ""}`);
  }
}

export function objectOf(node: Json | undefined): JsonObject {
  return isJsonObject(node) ? node : {};
}

export function listOf(node: Json | undefined): Json[] {
  return Array.isArray(node) ? node : [];
}

/** YAML reads a name such as `2024` as a number. */
export function textOf(node: Json | undefined): string {
  return node === undefined || typeof node === "object" ? "" : `${node}`;
}

export function quote(text: string): string {
  return JSON.stringify(shorten(text, MAX_QUOTED_CHARS));
}

/** Prose for a model and its reviewer, with nothing in it that only one of them would see. */
export function prose(node: Json | undefined, maxChars: number): string {
  const text = textOf(node)
    .slice(0, maxChars * 2)
    .replace(/[^\P{Cc}\t\n]|\p{Cf}/gu, "");
  return shorten(text.trim(), maxChars);
}

function shorten(text: string, maxChars: number): string {
  return (text.length > maxChars ? `${text.slice(0, maxChars - 1).replace(/\p{Cs}$/u, "")}…` : text).toWellFormed();
}
