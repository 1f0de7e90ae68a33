import { type Logger, Unavailable } from "@arreio/runtime";
import pg from "pg";
import { type Backend, type Connection, INSUFFICIENT_PRIVILEGE, StartupError, tracked } from "./backend.ts";
import { frequent } from "./frequent.ts";
import { Seats } from "./seats.ts";
import { Sender } from "./sender.ts";

const MAX_CONNECTIONS = 10;
/** So that others find a connection while one tenant floods the server, or waits for its own locks. */
const MAX_TENANT_CONNECTIONS = 6;
/** Longer than a turn's transactions take on a busy server. */
const PATIENCE_MS = 50;
const MAX_JOB_CONNECTIONS = 3;
const MAX_BEGIN_ATTEMPTS = 4;
const CONNECT_TIMEOUT_MS = 5_000;
const URGENT_TIMEOUT_MS = 4_000;
const RELISTEN_MS = 2_000;
/** A backend's catalog cache grows with every tenant it touches, but a new one starts cold: recycle rarely. */
const CONNECTION_LIFETIME_SECONDS = 3_600;
const BEGIN = frequent("begin");
const COMMIT = frequent("commit");
/** A paused process must not keep a session locked for longer than it takes to be declared dead. */
const BOUND_PAUSES = "set local idle_in_transaction_session_timeout = '8s'";
/** The same for a machine that is cut off halfway through a flight, when Postgres is not idle. */
const BOUND_SILENCE = `
  set tcp_keepalives_idle = 4; set tcp_keepalives_interval = 1; set tcp_keepalives_count = 4; set tcp_user_timeout = 8000`;
/** Connection trouble, shutdown, lack of resources, and that timeout. */
const PASSING_ERRORS = /^(08|53|57P|25P03|25006|40)/;

type Work<Result> = (connection: Connection) => Promise<Result>;

export async function connectPostgres(connectionString: string, log: Logger): Promise<Backend> {
  const options = { connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true };
  // A pool of one opens its connection when it is first wanted, and replaces it when it breaks or grows old.
  const pools = Array.from(
    { length: MAX_CONNECTIONS },
    () =>
      new pg.Pool({
        ...options,
        max: 1,
        idleTimeoutMillis: 0,
        maxLifetimeSeconds: CONNECTION_LIFETIME_SECONDS,
        pipeline: true,
      }),
  );
  const seats = new Seats(pools, {
    share: MAX_TENANT_CONNECTIONS,
    patienceMs: PATIENCE_MS,
    maxWaitMs: CONNECT_TIMEOUT_MS,
  });
  const urgent = new pg.Pool({ ...options, max: 1, query_timeout: URGENT_TIMEOUT_MS });
  for (const pool of [...pools, urgent])
    pool.on("error", ({ message }) => log.warn({ reason: message }, "Lost a database connection."));
  // A connection that breaks while it is in use fails its queries, which is where that is handled.
  for (const pool of pools) pool.on("connect", (client) => client.on("error", () => {}));
  const direct = await isDirect(urgent).catch(async (error) => {
    await urgent.end();
    throw new StartupError(`Cannot use the database in DATABASE_URL: ${reasonOf(error)}`);
  });

  if (direct) for (const pool of pools) pool.on("connect", (client) => client.query(BOUND_SILENCE).catch(() => {}));

  const senders = new WeakMap<pg.PoolClient, Sender>();

  function send(client: pg.PoolClient, ...args: Parameters<Sender["send"]>) {
    const sender = senders.get(client) ?? new Sender(client, direct);
    senders.set(client, sender);
    return sender.send(...args).catch(classify);
  }

  async function sendAlone(pool: pg.Pool, ...statement: Parameters<Connection["query"]>) {
    const client = await pool.connect().catch(classify);
    let broken = false;
    try {
      return await send(client, statement, false);
    } catch (error) {
      broken = error instanceof Unavailable;
      throw error;
    } finally {
      client.release(broken);
    }
  }

  const listeners = new Set<pg.Client>();
  let closed = false;

  async function listen(channel: string, heard: (payload: string) => void): Promise<void> {
    if (closed) return;
    const client = new pg.Client(options);
    listeners.add(client);
    const again = () => {
      if (!listeners.delete(client)) return;
      client.end().catch(() => {});
      setTimeout(() => listen(channel, heard), RELISTEN_MS).unref();
    };
    client.on("error", again).on("notification", ({ payload }) => heard(payload ?? ""));
    await client
      .connect()
      .then(() => client.query(`listen ${channel}`))
      .catch(again);
  }

  async function transaction<Result>(pool: pg.Pool, setup: string[], work: Work<Result>, attempt = 1): Promise<Result> {
    const client = await pool.connect().catch(classify);
    const connection = tracked((...statement) => send(client, statement, true));
    let broken = false;
    const begun = [BEGIN, BOUND_PAUSES, ...setup].map((text) => connection.query(text, [])).at(-1);
    try {
      const result = await work(connection);
      await connection.end(COMMIT);
      return result;
    } catch (error) {
      const cause = await connection.end().then(
        () => error,
        (first) => first,
      );
      broken = await send(client, ["rollback"], true).then(
        () => false,
        () => true,
      );
      // A backend that lists a role's memberships while a tenant is being created can miss the new one, and keep that
      // list. No statement of the work has run then, so it goes to another connection.
      const isStale = await begun?.then(
        () => false,
        ({ code }) => code === INSUFFICIENT_PRIVILEGE,
      );
      if (isStale) broken = true;
      if (!isStale || attempt === MAX_BEGIN_ATTEMPTS) throw cause;
    } finally {
      client.release(broken);
    }
    return transaction(pool, setup, work, attempt + 1);
  }

  return {
    exclusive: false,
    query: (text, params, rowMode) => seats.within(undefined, (pool) => sendAlone(pool, text, params, rowMode)),
    urgent: (text, params, rowMode) =>
      urgent.query({ text, values: params, rowMode } as pg.QueryConfig).then(({ rows }) => rows, classify),
    // The setup is what enters a tenant, and so tells them apart.
    transaction: (setup, work) => seats.within(setup.join(), (pool) => transaction(pool, setup, work)),
    listen,
    bossOptions: { ...options, max: MAX_JOB_CONNECTIONS },
    async close() {
      closed = true;
      await Promise.allSettled([...pools, urgent, ...listeners].map((each) => each.end()));
    },
  };
}

/**
 * Whether a connection is one backend's for life, and so can keep prepared statements and settings. A pooler
 * greets its clients with a process id of its own making, since it must pass their cancel requests on.
 */
async function isDirect(pool: pg.Pool): Promise<boolean> {
  const client = await pool.connect();
  const { rows } = await client.query("select pg_backend_pid() as pid").finally(() => client.release());
  return rows[0].pid === (client as unknown as { processID: number }).processID;
}

/** An error that is not the server's answer to a statement is the connection's. */
function classify(error: unknown): never {
  if (error instanceof pg.DatabaseError && error.severity !== "FATAL" && !PASSING_ERRORS.test(error.code ?? "")) {
    throw error;
  }
  throw new Unavailable(`The database is unavailable: ${reasonOf(error)}`);
}

function reasonOf(error: unknown): string {
  return (error instanceof AggregateError ? error.errors[0] : error).message;
}
