import type { Json, JsonObject } from "@arreio/core";
import type { Place } from "../http/places.ts";
import { typesOf } from "./keywords.ts";
import { merge } from "./merge.ts";
import { quote, type Spec, textOf, Unsupported } from "./spec.ts";

const MAX_CHOICE_DEPTH = 3;
const MAX_CHOICES = 20;
const JOINED = new Map<string, Place["style"]>([
  ["form", "comma"],
  ["simple", "comma"],
  ["spaceDelimited", "space"],
  ["pipeDelimited", "pipe"],
]);

/** Whether a schema takes lists or objects, in itself or among its choices. A scalar looks alike in most styles. */
export function shapeOf(spec: Spec, schema: Json | undefined, depth = 0): { isList: boolean; isObject: boolean } {
  const { keywords, choices } = merge(spec, schema);
  const types = typesOf(keywords);
  const others = choices
    .flat()
    .slice(0, depth < MAX_CHOICE_DEPTH ? MAX_CHOICES : 0)
    .map((one) => shapeOf(spec, one, depth + 1));
  return {
    isList: types.includes("array") || others.some(({ isList }) => isList),
    isObject: types.includes("object") || others.some(({ isObject }) => isObject),
  };
}

/** How a value goes in a query, a form or a header. `spread` is an object whose properties each go by themselves. */
export function styleOf(spec: Spec, schema: Json | undefined, written: JsonObject): Place["style"] | "spread" {
  const { isList, isObject } = shapeOf(spec, schema);
  if (!isList && !isObject) return undefined;
  const style = textOf(written.style) || (written.in === "header" ? "simple" : "form");
  const explodes = written.explode ?? style === "form";
  if (style === "deepObject" && written.in !== "header") return "brackets";
  if (isObject && style === "form" && explodes) return "spread";
  if (isObject) throw new Unsupported(`is an object that goes as a list, in the style ${quote(style)}`);
  if (!JOINED.has(style)) throw new Unsupported(`has the style ${quote(style)}`);
  return explodes && written.in !== "header" ? undefined : JOINED.get(style);
}
