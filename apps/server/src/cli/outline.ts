import { oneLine } from "./output.ts";
import type { Maybe } from "./words.ts";

/** A line, and what is indented under it. Only the nesting can indent, and no text can start a line. */
export type Outline = Maybe | [label: string, text: Maybe] | { line: string; under: Outline[] };

export function print(outline: Outline[], indent = ""): void {
  const labels = outline.flatMap((item) => (Array.isArray(item) && item[1] ? item[0].length : []));
  const width = Math.max(0, ...labels) + 2;
  for (const item of outline) {
    if (typeof item === "string") console.log(item && indent + oneLine(item));
    else if (Array.isArray(item)) item[1] && console.log(indent + item[0].padEnd(width) + oneLine(item[1]));
    else if (item) {
      console.log(indent + oneLine(item.line));
      print(item.under, `${indent}  `);
    }
  }
}
