import type { Json } from "@arreio/core";
import pg from "pg";
import { CATALOG, quoted } from "../names.ts";
import { Refused } from "../refused.ts";
import { cellOf } from "./cells.ts";
import type { Link } from "./connect.ts";
import { Overflow } from "./wire.ts";

const MAX_CATALOG_BYTES = 8 * 1024 * 1024;
const TOO_MUCH_CATALOG = `The names and comments in this tool's schemas are over the limit of ${MAX_CATALOG_BYTES} bytes. The database's owner can shorten the comments.`;
/** For what comes beside the rows: the names of columns, notices, an error. */
const SPARE_BYTES = 256 * 1024;
const MAX_CLOSE_MS = 5_000;
/** What a row and each of its cells take on the wire, besides their text. */
const FRAMING = { row: 7, cell: 4 };

export type Rows = { columns: string[]; rows: Json[][]; truncated: boolean };
export type Caps = { maxRows: number; maxBytes: number };

/** One read-only transaction on a tenant's database, on a connection that ends with it. */
export class Source {
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Unqualified names mean what they do to the connection's role, and after that are looked for in `schemas`. */
  async begin(timeoutMs: number, schemas: string[]): Promise<void> {
    const after = pg.escapeLiteral([...schemas, "pg_temp"].map(quoted).join(", "));
    this.#link.wire.allowance = SPARE_BYTES;
    // The guard's parser reads strings and encodings in this way, and the server must not read them in another.
    await this.#link.client.query(`
      begin read only;
      set local standard_conforming_strings = on;
      set local client_encoding = 'UTF8';
      set local datestyle = 'ISO';
      set local extra_float_digits = 1;
      set local statement_timeout = ${timeoutMs};
      select ${CATALOG}.set_config('search_path', ${CATALOG}.concat_ws(
        ', ', '${CATALOG}', nullif(${CATALOG}.current_setting('search_path'), ''), ${after}), true)`);
  }

  /** Runs one of our own queries, which gives one JSON object for each row. */
  async catalog<Row>(text: string, params: unknown[]): Promise<Row[]> {
    const { client, wire } = this.#link;
    wire.allowance = MAX_CATALOG_BYTES;
    // The bytes that pass the limit may also be the last, and then the query itself succeeds.
    const { rows } = await client.query<[Row]>({ text, values: params, rowMode: "array" }).finally(() => {
      if (wire.allowance < 0) throw new Refused(TOO_MUCH_CATALOG);
    });
    return rows.map(([row]) => row);
  }

  /** Gives as many whole rows as fit. */
  async select(text: string, params: unknown[], { maxRows, maxBytes }: Caps): Promise<Rows> {
    const { client, wire, drop } = this.#link;
    const types = { getTypeParser: () => (cell: string) => cell };
    // Under the extended protocol, Postgres itself refuses a second statement.
    const query = new pg.Query({ text, values: params, rowMode: "array", queryMode: "extended", types } as never);
    let fields: pg.FieldDef[] = [];
    const rows: Json[][] = [];
    let bytes = 0;

    wire.allowance = maxBytes + SPARE_BYTES;
    wire.once("rowDescription", (description) => ({ fields } = description));
    const ending = await new Promise<"whole" | "rows" | "bytes">((resolve, reject) => {
      let isCut = false;
      query.on("row", (cells: (string | null)[]) => {
        bytes += cells.reduce((sum, cell) => sum + FRAMING.cell + Buffer.byteLength(cell ?? ""), FRAMING.row);
        if (rows.length === maxRows) isCut = true;
        else if (bytes <= maxBytes)
          rows.push(fields.map(({ dataTypeID }, at) => cellOf(dataTypeID, cells[at] ?? null)));
        else resolve("bytes");
      });
      query.on("end", () => resolve(isCut ? "rows" : "whole"));
      query.on("error", (error) => (error instanceof Overflow ? resolve("bytes") : reject(error)));
      client.query(query);
    });

    if (ending === "bytes") drop();
    if (ending === "bytes" && rows.length === 0)
      throw new Refused(
        `The first row is over the limit of ${maxBytes} bytes. Select less, as with left(column, 200).`,
      );
    return { columns: fields.map(({ name }) => name), rows, truncated: ending !== "whole" };
  }

  /** Says goodbye, so that a pooler can keep its own connection. Nobody needs to wait for that. */
  close(): void {
    const { client, wire } = this.#link;
    const timer = setTimeout(() => wire.stream.destroy(), MAX_CLOSE_MS).unref();
    wire.allowance = SPARE_BYTES;
    client
      .query("rollback")
      .catch(() => {})
      .then(() => client.end())
      .finally(() => clearTimeout(timer));
  }
}
