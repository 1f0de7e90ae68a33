import pg from "pg";

export interface Statement {
  text: string;
  /** Set if it is to stay prepared. */
  name: string | undefined;
  /** As Postgres reads them. */
  values: (string | Buffer | null)[];
  rowMode: "array" | undefined;
  /** Set if it is split between two flights: the first ends by parsing it, and the second begins by running it. */
  half?: "parse" | "run";
  resolve(rows: unknown[]): void;
  reject(error: unknown): void;
}

/**
 * Statements that go out together and get one answer. By itself, `pg` ends each statement with a Sync, to which Postgres
 * replies with a write of its own. Here only the last has one. The methods are those that `pg` calls on any query.
 */
export class Flight extends pg.Query {
  readonly statements: Statement[] = [];
  /** With a `query_timeout` in the address, `pg` sets this to what calls its timer off. */
  declare callback?: () => void;
  /** The names that the connection knows. */
  readonly #prepared: Set<string>;
  readonly #introduced: string[] = [];
  /** The rows of each statement that has ended. */
  readonly #results: unknown[][] = [];
  #rows: unknown[] = [];
  #columns: { name: string; parse(text: string): unknown }[] = [];

  constructor(prepared: Set<string>) {
    super("");
    this.#prepared = prepared;
  }

  override submit = (connection: pg.Connection): void => {
    for (const { text, name = "", values, half } of this.statements) {
      if (half !== "run" && !this.#prepared.has(name)) this.#prepare(connection, name, text);
      if (half === "parse") break;
      connection.bind({ statement: name, values }, true);
      connection.describe({ type: "P" }, true);
      connection.execute(null, true);
    }
    connection.sync();
  };

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.#columns = fields.map(({ name, dataTypeID }) => ({ name, parse: pg.types.getTypeParser(dataTypeID) }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const values = fields.map((text, index) => (text === null ? null : this.#columns[index]?.parse(text)));
    const isArray = this.statements[this.#results.length]?.rowMode === "array";
    this.#rows.push(
      isArray ? values : Object.fromEntries(this.#columns.map(({ name }, index) => [name, values[index]])),
    );
  }

  handleCommandComplete(): void {
    this.#results.push(this.#rows);
    this.#rows = [];
  }

  handleEmptyQuery(): void {
    this.handleCommandComplete();
  }

  handleReadyForQuery(): void {
    this.#settle(this.statements.length);
  }

  /** Postgres skips all that follows a failure. One that comes after the last statement is of that one's own commit. */
  handleError(error: unknown): void {
    for (const name of this.#introduced) this.#prepared.delete(name);
    this.#settle(Math.min(this.#results.length, this.statements.length - 1), error);
  }

  #settle(succeeded: number, error?: unknown): void {
    this.callback?.();
    for (const [index, { resolve, reject }] of this.statements.entries()) {
      if (index < succeeded) resolve(this.#results[index] ?? []);
      else reject(error);
    }
  }

  #prepare(connection: pg.Connection, name: string, text: string): void {
    if (name) {
      // A flight that failed may have got as far as preparing it.
      connection.close({ type: "S", name }, true);
      this.#prepared.add(name);
      this.#introduced.push(name);
    }
    connection.parse({ name, text, types: [] }, true);
  }
}
