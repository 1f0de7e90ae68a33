import type { Json } from "@arreio/core";
import type { Destination } from "./places.ts";
import { isScalar } from "./schema.ts";
import { variableOf } from "./template.ts";

export const SEPARATORS: Record<string, string> = { comma: ",", space: " ", pipe: "|" };

/** An argument on its way out. */
export type Sent = Destination & { argument: string; value: Json; isBound: boolean };

/** An argument as the encoded `name=value` pairs of a query or a form. */
export function pairsOf(sent: Sent): string[] {
  const { argument, name, style } = sent;
  const items = itemsOf(sent, style);
  const pair = (key: string, texts: string[], separator = "") =>
    `${encode(argument, key)}=${texts.map((text) => encode(argument, text)).join(encodeURI(separator))}`;
  if (items.length === 0) return [];
  if (style === "brackets") return leaves(argument, name, sent.value).map(([key, text]) => pair(key, [text]));
  return style ? [pair(name, items, SEPARATORS[style])] : items.map((item) => pair(name, [item]));
}

/** The items of a list, or a lone value, as text. */
export function itemsOf({ argument, value, isBound }: Sent, style: Sent["style"]): string[] {
  const items = [value].flat().filter((item) => item !== null);
  // A bound argument often narrows what the user may see, so a request must not go without it.
  if (isBound && (style === "brackets" ? leaves(argument, "", value) : items).length === 0)
    throw new Error(`${subject(argument)} has no value.`);
  const texts = items.map((item) => (isScalar(item) ? `${item}` : JSON.stringify(item)));
  // Most servers decode before they split, so escaping it would not keep the item whole.
  const separator = style && Array.isArray(value) ? SEPARATORS[style] : undefined;
  if (separator && texts.some((text) => text.includes(separator)))
    throw new Error(`${subject(argument)} cannot have "${separator}" inside an item.`);
  return texts;
}

function leaves(argument: string, key: string, value: Json): [key: string, text: string][] {
  if (value === null) return [];
  if (isScalar(value)) return [[key, `${value}`]];
  return Object.entries(value).flatMap(([part, child]) => {
    if (/^$|[[\]]/.test(part))
      throw new Error(`${subject(argument)} cannot have a key that is empty or has a bracket.`);
    return leaves(argument, `${key}[${part}]`, child);
  });
}

export function encode(name: string, text: string): string {
  if (!text.isWellFormed()) throw new Error(`${subject(name)} is not valid Unicode.`);
  return encodeURIComponent(text);
}

export function subject(name: string): string {
  const variable = variableOf(name);
  return variable === undefined ? `The argument ${JSON.stringify(name)}` : `The tenant's variable "${variable}"`;
}
