import { HttpError, Pool, type ToolCall, type ToolOutcome } from "@arreio/runtime";
import pg from "pg";
import { describe } from "./describe.ts";
import { explain } from "./errors.ts";
import { definitionsOf } from "./guard/definitions.ts";
import { checkMeanings, checkNames } from "./guard/guard.ts";
import { Parser } from "./parser/parser.ts";
import type { Statement } from "./parser/statement.ts";
import { Refused } from "./refused.ts";
import { Rights } from "./rights.ts";
import type { SqlInput, SqlSpec } from "./schema.ts";
import { type Address, parseAddress } from "./source/address.ts";
import { connect } from "./source/connect.ts";
import { type Rows, Source } from "./source/source.ts";

/** A tenant's connections in one process, and its calls that have one or wait for one. */
const CONNECTIONS = { running: 8, taken: 200, takenByTenant: 200 };
/** The share of a tool's time that is left when Postgres gives up, so that its answer still arrives. */
const SPARE_TIME = 0.1;
const QUERY_CANCELED = "57014";
/** A broken or refused connection, a server that is starting or stopping, or a standby that had to catch up. */
const PASSING = /^(08(?!P01)|53300|57P0|40001)/;

export class Runner {
  readonly #parser = new Parser();
  readonly #pools = new Map<string, { pool: Pool; calls: number }>();

  async run(call: ToolCall<SqlSpec>): Promise<ToolOutcome> {
    const { spec, tenant, signal } = call;
    const { query, params = [], describe: wanted } = call.input as SqlInput;
    const deadline = Date.now() + spec.timeout * (1 - SPARE_TIME);
    const rights = rightsOf(call);
    const read = (work: (source: Source) => Promise<Rows>) =>
      this.#inTurn(call, () => inTransaction(call, rights, deadline, work));

    let statement: Statement | undefined;
    try {
      if (!query?.trim())
        return { type: "ok", result: await read((source) => describe(source, wanted?.trim() || "*", rights)) };

      // One row more than is kept shows whether there were more.
      statement = await this.#parser.parse(tenant.uid, { query, limit: spec.maxRows + 1 }, signal);
      const { text, mentions } = statement;
      checkNames(mentions, rights);
      const result = await read(async (source) => {
        checkMeanings(mentions, await definitionsOf(source, mentions, rights.schemas), rights);
        return source.select(text, params, spec);
      });
      return { type: "ok", result };
    } catch (error) {
      return failure(call, error as Error, statement);
    }
  }

  close(): Promise<void> {
    return this.#parser.close();
  }

  /** Each tenant has a queue of its own, so that one's slow database keeps no other waiting. */
  async #inTurn({ tenant, signal }: ToolCall, work: () => Promise<Rows>): Promise<Rows> {
    const whenFull = () => new Refused("Too many queries are waiting for this database. Try again in a moment.");
    const own = this.#pools.get(tenant.uid) ?? { pool: new Pool(CONNECTIONS, whenFull), calls: 0 };
    this.#pools.set(tenant.uid, own);
    own.calls++;
    try {
      return await own.pool.run(tenant.uid, signal, work);
    } finally {
      if (--own.calls === 0) this.#pools.delete(tenant.uid);
    }
  }
}

function rightsOf({ spec, tenant, run }: ToolCall<SqlSpec>): Rights {
  const present = tenant.config.tools.get(spec.name);
  const now = present?.type === spec.type ? (present as unknown as SqlSpec) : { tables: {}, functions: [] };
  return new Rights([spec, now], run.user.roles);
}

async function inTransaction(
  call: ToolCall<SqlSpec>,
  rights: Rights,
  deadline: number,
  work: (source: Source) => Promise<Rows>,
): Promise<Rows> {
  const source = new Source(await connect(addressOf(call), call.spec.ca, call.http, call.signal));
  try {
    await source.begin(Math.max(1, Math.round(deadline - Date.now())), rights.schemas);
    return await work(source);
  } finally {
    source.close();
  }
}

function addressOf({ spec, resolve }: ToolCall<SqlSpec>): Address {
  try {
    return parseAddress(resolve(spec.connection));
  } catch (error) {
    const { message } = error as Error;
    throw new Refused(error instanceof Refused ? `The tool's connection ${message}.` : message);
  }
}

/** Only what may go better a moment later is tried again, and counts against the tool's breaker. */
function failure({ spec, signal }: ToolCall<SqlSpec>, error: Error, statement: Statement | undefined): ToolOutcome {
  const code = error instanceof pg.DatabaseError ? `${error.code}` : undefined;
  if (signal.aborted || code === QUERY_CANCELED)
    return { type: "error", result: `The query did not finish within ${spec.timeout} ms. Ask for less.` };
  if (error instanceof Refused) return { type: "error", result: error.message };
  if (error instanceof HttpError && error.kind === "forbidden")
    return { type: "error", result: error.message, forbidden: true };
  if (error instanceof pg.DatabaseError)
    return { type: "error", result: explain(error, statement), ...(PASSING.test(`${code}`) && { retry: {} }) };
  const cause = error.message || (error as NodeJS.ErrnoException).code;
  return { type: "error", result: `The database could not be reached: ${cause}`, retry: {} };
}
