import type { DatabaseError } from "pg";
import type { Statement } from "./parser/statement.ts";

/** An error can quote a value of any size. */
const MAX_PART_CHARS = 1_000;
const EXCERPT_CHARS = 60;

/** What Postgres said, with its hint and the place in the query. */
export function explain({ message, detail, hint, position }: DatabaseError, statement?: Statement): string {
  const parts = [message, detail && `Detail: ${detail}`, hint && `Hint: ${hint}`];
  const said = parts.flatMap((part) => part?.slice(0, MAX_PART_CHARS) ?? []).join("\n");
  if (!statement || !position) return said;
  const { start, end } = statement.own;
  return said + near([...statement.text].slice(start, end), Number(position) - 1 - start);
}

/** Postgres counts positions in code points. */
export function near(query: string[], index: number): string {
  if (!(index >= 0 && index < query.length)) return "";
  const line = query.slice(0, index).filter((character) => character === "\n").length + 1;
  const [excerpt] = query
    .slice(index, index + EXCERPT_CHARS)
    .join("")
    .split(/[\r\n]/);
  return `\nLine ${line}, at: ${excerpt}`;
}
