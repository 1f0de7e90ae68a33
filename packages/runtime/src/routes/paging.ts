import type { Page as PublicPage } from "@arreio/contract";
import { invalidField, type Refusal } from "./refusal.ts";

export interface PageRequest {
  limit: number;
  /** The last key of the page before. */
  after?: string;
}

export interface Page<Row> {
  rows: Row[];
  /** The `after` of the next page, if there is one. */
  last?: string;
}

/** Makes a page of rows that were read with a limit of `limit + 1`. */
export function pageOf<Row>(rows: Row[], { limit }: PageRequest, keyOf: (row: Row) => string | number): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit), last: last && `${keyOf(last)}` };
}

const ROWS_PER_READ = 100;

/** Holds one page at a time. */
export async function* everyRow<Row>(read: (page: PageRequest) => Promise<Page<Row>>): AsyncGenerator<Row> {
  let after: string | undefined;
  do {
    const { rows, last } = await read({ limit: ROWS_PER_READ, after });
    yield* rows;
    after = last;
  } while (after !== undefined);
}

/** The shapes of key that lists are ordered by. */
export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
export const NUMBER = /^\d{1,9}$/;
export const TEXT = /^\P{Cc}+$/u;

export function badCursor(): Refusal {
  return invalidField("cursor", "is not one that this list gave");
}

export function pageRequest({ limit, cursor }: { limit: number; cursor?: string }, shape: RegExp): PageRequest {
  if (cursor === undefined) return { limit };
  const after = Buffer.from(cursor, "base64url").toString();
  if (!shape.test(after) || toCursor(after) !== cursor) throw badCursor();
  return { limit, after };
}

/** With no `present`, the rows are shown as they are. */
export function publicPage<Row>(page: Page<Row>): PublicPage<Row>;
export function publicPage<Row, Item>(page: Page<Row>, present: (row: Row) => Item): PublicPage<Item>;
export function publicPage<Row>(page: Page<Row>, present?: (row: Row) => unknown): PublicPage<unknown> {
  return { data: present ? page.rows.map(present) : page.rows, nextCursor: nextCursorOf(page) };
}

export function nextCursorOf({ last }: Page<unknown>): string | null {
  return last === undefined ? null : toCursor(last);
}

/** Pages a list that is held whole, by name. */
export function pageByName<Item extends { name: string }>(items: Item[], query: { limit: number; cursor?: string }) {
  const { limit, after = "" } = pageRequest(query, TEXT);
  const rest = items.filter(({ name }) => name > after).sort((a, b) => (a.name < b.name ? -1 : 1));
  return publicPage(pageOf(rest, { limit }, ({ name }) => name));
}

function toCursor(key: string): string {
  return Buffer.from(key).toString("base64url");
}
