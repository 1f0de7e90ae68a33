import type { DatabaseError } from "pg";
import { near } from "./near.ts";
import type { Statement } from "./parser/statement.ts";

/** An error can quote a value of any size. */
const MAX_PART_CHARS = 1_000;
const WRONG_COUNT = /^bind message supplies (\d+) parameters, but prepared statement "" requires (\d+)$/;

/** What Postgres said, with its hint and the place in the query. */
export function explain({ message, detail, hint, position }: DatabaseError, statement?: Statement): string {
  const plain = message.replace(WRONG_COUNT, "The query takes $2 params, and was given $1.");
  const parts = [plain, detail && `Detail: ${detail}`, hint && `Hint: ${hint}`];
  const said = parts.flatMap((part) => part?.slice(0, MAX_PART_CHARS) ?? []).join("\n");
  if (!statement || !position) return said;
  const { start, end } = statement.own;
  return said + near([...statement.text].slice(start, end), Number(position) - 1 - start);
}
