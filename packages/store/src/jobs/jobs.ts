import { hash } from "node:crypto";
import { type Logger, MAX_TASK_MS, type SessionRef, type Task, type TenantRef, type WakeUp } from "@arreio/runtime";
import { PgBoss } from "pg-boss";
import type { Database, Transaction } from "../database/database.ts";
import { type Handler, Pump, type Slots } from "./pump.ts";

const SCHEMA = "arreio_jobs";
const CHANNEL = "arreio_jobs";

/** Take-overs have a queue of their own, so that no backlog delays one; and timers, so that they slow no fetch. */
const WAKE_QUEUES = ["wake", "takeover", "timer"] as const;
/** Every capability's tasks share one, since each queue is polled. */
const QUEUES = [...WAKE_QUEUES, "task"] as const;
export type Queue = (typeof QUEUES)[number];

export type SectionTask = Task & { section: string };
export type TaskJob = Pick<SectionTask, "section" | "name" | "data"> & { tenant: TenantRef };

interface NewJob {
  id?: string;
  data: object;
  startAfter?: Date;
  group: { id: string };
}

/**
 * A job lasts only until its session is claimed, so one that is older than this has lost its process. It is tried for
 * a year, since nothing else would wake the session, and a run that keeps failing is ended by its driver.
 */
const QUEUE_OPTIONS = {
  expireInSeconds: 10,
  retryLimit: 1_000_000,
  retryDelay: 1,
  retryBackoff: true,
  retryDelayMax: 30,
  retentionSeconds: 365 * 86_400,
};
const TASK_OPTIONS = { ...QUEUE_OPTIONS, expireInSeconds: MAX_TASK_MS / 1000 };
/** Of two processes that make pg-boss's schema at once, one may fail, and then finds it made. */
const START_ATTEMPTS = 3;
const SUPERVISE_SECONDS = 2;
const UUID_DIGITS = 32;

/** A parked session looks for room by itself after half as long again as it has waited, within these bounds. */
const MIN_PARKED_MS = 1_000;
const MAX_PARKED_MS = 60_000;

const OF_TENANT = "split_part(group_id, '/', 1) = $1";
const UNPARK = `
  update ${SCHEMA}.job set start_after = now() where name = 'wake' and id = (
    select id from ${SCHEMA}.job where name = 'wake' and group_id = $1 and state = 'created' and start_after > now()
    order by data -> 'since' limit 1 for update skip locked)`;
/** The tenant's uid, which a move changes, is left as a mark. */
const UID = "(uid)";
const CARRIED = `
  select name as queue, replace(data::text, $1, '${UID}') as data, replace(group_id, $1, '${UID}') as "group",
    (extract(epoch from start_after) * 1000)::float8 as due
  from ${SCHEMA}.job where ${OF_TENANT} and state <= 'active'`;

/** A job on its way to another installation. */
export type CarriedJob = { queue: string; data: string; group: string; due: number };

/** Durable wake-ups and tasks, on pg-boss. A job holds ids and nothing else. */
export class Jobs {
  readonly #db: Database;
  readonly #log: Logger;
  readonly #boss: PgBoss;
  readonly #pumps = new Map<string, Pump>();

  constructor(db: Database, log: Logger, supervise: boolean) {
    this.#db = db;
    this.#log = log;
    this.#boss = new PgBoss({
      ...db.backend.bossOptions,
      schema: SCHEMA,
      supervise,
      schedule: false,
      registerInstance: false,
      openTelemetry: { enabled: false },
      superviseIntervalSeconds: SUPERVISE_SECONDS,
      monitorIntervalSeconds: SUPERVISE_SECONDS,
    });
    this.#boss.on("error", ({ message }) => log.warn({ reason: message }, "The job queue had an error."));
  }

  async start(): Promise<void> {
    await this.#boss.start({ attempts: START_ATTEMPTS });
    for (const queue of QUEUES) {
      await this.#boss.createQueue(queue, queue === "task" ? TASK_OPTIONS : QUEUE_OPTIONS);
      // Has pg-boss look the queue up now: doing so inside a transaction would deadlock the embedded database.
      await this.#boss.findJobs(queue, { key: "none" });
    }
  }

  /** The jobs commit with `tx`, which must be outside any tenant. */
  wake(tx: Transaction, wakeUps: WakeUp[], queue: (typeof WAKE_QUEUES)[number] = "wake"): Promise<void> {
    const jobs = wakeUps.map(({ session: { tenant, id }, due, ...rest }) => ({
      data: { session: { tenant: { id: tenant.id, uid: tenant.uid }, id }, due, ...rest },
      startAfter: due === undefined ? undefined : new Date(due),
      group: { id: tenant.uid },
    }));
    return this.#send(tx, queue, jobs);
  }

  /** As for `wake`. Each entry of a section is a group of its own, and so has its own slots. */
  addTasks(tx: Transaction, { id, uid }: TenantRef, tasks: SectionTask[]): Promise<void> {
    const jobs = tasks.map(({ section, name, data, due, key }) => {
      const group = `${uid}/${section}/${name}`;
      return {
        id: key === undefined ? undefined : hash("sha256", `${group}/${key}`).slice(0, UUID_DIGITS),
        data: { tenant: { id, uid }, section, name, data } satisfies TaskJob,
        startAfter: due === undefined ? undefined : new Date(due),
        group: { id: group },
      };
    });
    return this.#send(tx, "task", jobs);
  }

  /** Leaves a wake-up for a session whose tenant has no room. `unpark` only speeds it up. */
  park(tx: Transaction, { tenant: { id, uid }, ...session }: SessionRef, since: number): Promise<void> {
    const now = Date.now();
    const startAfter = new Date(now + Math.min(MAX_PARKED_MS, Math.max(MIN_PARKED_MS, (now - since) / 2)));
    const data = { session: { tenant: { id, uid }, id: session.id }, since };
    return this.#send(tx, "wake", [{ data, startAfter, group: { id: uid } }]);
  }

  /** Lets out the job of the session that has been parked longest. */
  unpark({ connection }: Transaction, tenant: TenantRef): void {
    connection.query(`with out as (${UNPARK} returning 1) select pg_notify('${CHANNEL}', 'wake') from out`, [
      tenant.uid,
    ]);
  }

  readAll({ connection }: Transaction, tenant: TenantRef): Promise<CarriedJob[]> {
    return connection.query(CARRIED, [tenant.uid]) as Promise<CarriedJob[]>;
  }

  async restore(tx: Transaction, { uid }: TenantRef, jobs: CarriedJob[]): Promise<void> {
    const restored = ({ data, group, due }: CarriedJob) => ({
      data: JSON.parse(data.replace(UID, uid)),
      startAfter: new Date(due),
      group: { id: group.replace(UID, uid) },
    });
    for (const queue of QUEUES) await this.#send(tx, queue, jobs.filter((job) => job.queue === queue).map(restored));
  }

  async removeAll({ connection }: Transaction, tenant: TenantRef): Promise<void> {
    await connection.query(`delete from ${SCHEMA}.job where ${OF_TENANT}`, [tenant.uid]);
  }

  async work<Data>(queue: Queue, slots: Slots, handle: Handler<Data>): Promise<void> {
    if (this.#pumps.size === 0) await this.#db.backend.listen(CHANNEL, (name) => this.#pumps.get(name)?.prime());
    this.#pumps.set(queue, new Pump(this.#boss, queue, slots, handle as Handler<unknown>, this.#log));
  }

  async stopWorking(): Promise<void> {
    await Promise.all([...this.#pumps.values()].map((pump) => pump.stop()));
  }

  async stop(): Promise<void> {
    await this.stopWorking();
    await this.#boss.stop({ graceful: false });
  }

  async #send({ connection }: Transaction, queue: Queue, jobs: NewJob[]) {
    if (jobs.length === 0) return;
    // A failure fails the transaction, and is kept from pg-boss: it would look into it on a connection of its own, and
    // so deadlock the embedded database.
    const db = {
      async executeSql(text: string, values?: unknown[]) {
        connection.query(text, values);
        return { rows: [] };
      },
    };
    await this.#boss.insert(queue, jobs, { db });
    if (jobs.some(({ startAfter }) => !startAfter)) connection.query(`notify ${CHANNEL}, '${queue}'`);
  }
}
