import type { ConstructorOptions } from "pg-boss";

export interface Connection {
  /** Statements run in the order of the calls, with no need to wait in between. Without `params`, `text` may hold several. */
  query(text: string, params?: unknown[], rowMode?: "array"): Promise<unknown[]>;
}

/** A Postgres server, or the embedded one. All above this is the same code for both. */
export interface Backend {
  /** Whether this process is the only one that can use the database. */
  exclusive: boolean;
  /** One statement, outside any transaction. */
  query: Connection["query"];
  /** The same, but never queued behind requests, and soon given up on. */
  urgent: Connection["query"];
  /**
   * `setup` goes out with the BEGIN. The statements that `work` has not waited for go out with the COMMIT. If `setup`
   * is refused, `work` may be called again, so it should do nothing else before its first answer.
   */
  transaction<Result>(setup: string[], work: (connection: Connection) => Promise<Result>): Promise<Result>;
  /** Best effort: a notification only speeds up what a poll would find. */
  listen(channel: string, heard: (payload: string) => void): Promise<void>;
  bossOptions: ConstructorOptions;
  close(): Promise<void>;
}

export const INSUFFICIENT_PRIVILEGE = "42501";

/** A reason not to start, which is all that the operator needs to read. */
export class StartupError extends Error {}

export interface Tracked extends Connection {
  /**
   * Takes no more statements, and waits for those that were sent. `last` follows them, unless one is known to have
   * failed. It throws the first failure: the later ones only say that the transaction had been aborted.
   */
  end(last?: string): Promise<void>;
}

/** A transaction's way to its connection. It sends without waiting, and tells afterwards whether all went well. */
export function tracked(send: Connection["query"]): Tracked {
  const sent: Promise<unknown>[] = [];
  /** By the order of the statements, which is not always the one in which their failures are heard. */
  let first: { place: number; error: unknown } | undefined;
  let hasEnded = false;

  function query(...statement: Parameters<Connection["query"]>) {
    // By now the connection may be in another tenant's transaction.
    if (hasEnded) throw new Error("A statement came after the end of its transaction.");
    const place = sent.length;
    const fail = (error: unknown) => {
      if (!first || place < first.place) first = { place, error };
    };
    try {
      const rows = send(...statement);
      sent.push(rows.catch(fail));
      return rows;
    } catch (error) {
      fail(error);
      throw error;
    }
  }

  async function end(last?: string) {
    if (last && !first) query(last, []);
    hasEnded = true;
    await Promise.all(sent);
    if (first) throw first.error;
  }
  return { query, end };
}
