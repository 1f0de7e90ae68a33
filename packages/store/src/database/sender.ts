/// <reference path="./pg-utils.d.ts" />
import type pg from "pg";
import utils from "pg/lib/utils.js";
import type { Connection } from "./backend.ts";
import { Flight, type Statement } from "./flight.ts";
import { nameOf } from "./frequent.ts";

/**
 * In a transaction, Postgres times a paused client only until a flight's first message has arrived. So all that follows
 * that message must be small enough for the kernel to take whole.
 */
const MAX_FLIGHT_CHARS = 8_000;

/** Sends a connection's statements in order. Those of one tick cost one write, and one wake-up of its backend. */
export class Sender {
  readonly #client: pg.Client;
  readonly #prepares: boolean;
  readonly #prepared = new Set<string>();
  #boarding: Flight | undefined;
  #boardedChars = 0;
  #isCorked = false;

  constructor(client: pg.PoolClient, prepares: boolean) {
    this.#client = client as unknown as pg.Client;
    this.#prepares = prepares;
  }

  send([text, params, rowMode]: Parameters<Connection["query"]>, isInTransaction: boolean): Promise<unknown[]> {
    this.#cork();
    if (!params) {
      // It may hold several statements, which a flight cannot carry.
      this.#depart();
      return this.#client.query({ text, rowMode } as pg.QueryConfig).then(({ rows }) => rows ?? []);
    }
    // This throws at once. As a rejection that nobody waited for, it would let the other statements commit.
    const values = params.map((value) => utils.prepareValue(value));
    const name = this.#prepares ? nameOf(text) : undefined;
    const chars = values.reduce((sum, value) => sum + (value?.length ?? 0), text.length);
    return new Promise((resolve, reject) => {
      const statement = { text, name, values, rowMode, resolve, reject };
      if (chars <= MAX_FLIGHT_CHARS || !isInTransaction) return this.#board(statement, chars);
      this.#board({ ...statement, half: "parse", resolve() {} }, text.length);
      this.#board({ ...statement, half: "run" }, chars);
    });
  }

  #board(statement: Statement, chars: number): void {
    if (this.#boardedChars + chars > MAX_FLIGHT_CHARS) this.#depart();
    this.#boardedChars += chars;
    this.#boarding ??= new Flight(this.#prepared);
    this.#boarding.statements.push(statement);
  }

  #cork(): void {
    if (this.#isCorked) return;
    const { stream } = this.#client.connection;
    this.#isCorked = true;
    stream.cork();
    process.nextTick(() => {
      this.#depart();
      this.#isCorked = false;
      stream.uncork();
    });
  }

  #depart(): void {
    if (this.#boarding) this.#client.query(this.#boarding);
    this.#boarding = undefined;
    this.#boardedChars = 0;
  }
}
