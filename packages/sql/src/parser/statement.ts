import type { Json } from "@arreio/core";
import { parse, SqlError } from "libpg-query";
import { near } from "../near.ts";
import { Refused } from "../refused.ts";
import { type Mentions, mentionsOf, notASelect } from "./mentions.ts";

export interface Statement {
  /** What is to be sent: the query's own text, under a LIMIT. */
  text: string;
  /** Where the query's own text lies in it, in code points. */
  own: { start: number; end: number };
  mentions: Mentions;
}

/** Postgres plans a materialized CTE as if it stood alone, so the LIMIT changes neither its plan nor its order. */
const OPENING = "with result as materialized (\n";

/** Throws `Refused` unless `query` is one SELECT. */
export async function statementOf(query: string, limit: number): Promise<Statement> {
  if (query.includes("\0")) throw new Refused("A query cannot hold the NUL character.");
  const [first, ...others] = await statementsIn(query);
  if (!first) throw new Refused("The query has no statement.");
  if (others.length > 0) throw new Refused(`Send one statement at a time. This query has ${others.length + 1}.`);
  const [kind = ""] = Object.keys(first.stmt ?? {});
  if (kind !== "SelectStmt") throw notASelect(kind);

  // Cut from the text and never printed from the tree, since a printer can change a query's meaning.
  const { stmt_location: start = 0, stmt_len: length } = first;
  const own = Buffer.from(query).toString("utf8", start, length && start + length);
  const text = `${OPENING}${own}\n) select * from result limit ${limit}`;
  return {
    text,
    own: { start: OPENING.length, end: OPENING.length + [...own].length },
    // What is checked is what is sent.
    mentions: mentionsOf((await statementsIn(text)).map(({ stmt }) => stmt as unknown as Json)),
  };
}

async function statementsIn(text: string) {
  try {
    return (await parse(text)).stmts ?? [];
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    throw new Refused(`${error.message}${near([...text], error.sqlDetails?.cursorPosition ?? 0)}`);
  }
}
