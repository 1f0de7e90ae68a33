import type { AddressInfo } from "node:net";
import type { WakeUp } from "@arreio/runtime";
import { type MigrationReport, StartupError, type TaskJob } from "@arreio/store";
import type { App } from "./http/access.ts";
import { createApp } from "./http/app.ts";
import { createLog } from "./log.ts";
import { connectServices, connectStore, type Services } from "./services.ts";
import type { Settings, StorageSettings } from "./settings.ts";

export const ROLES = ["all", "api", "worker"] as const;
export type Role = (typeof ROLES)[number];

const DEFAULT_PORT = 4800;
/** Runs mostly wait on the network, so one process can hold many. */
const WAKE_SLOTS = { total: 512, perTenant: 64 };
/** These runs were already going, and should not have to wait their turn again. */
const TAKEOVER_SLOTS = { total: 10_000, perTenant: 10_000 };
/** Counted for each entry of a tenant's section, such as one webhook. */
const TASK_SLOTS = { total: 2_048, perTenant: 8 };
/** With the flush of telemetry, these stay within the 30 s that orchestrators usually allow before SIGKILL. */
const DRAIN_RUNS_MS = 5_000;
const DRAIN_EFFECTS_MS = 20_000;
const DRAIN_RESPONSES_MS = 3_000;
const IDLE_SWEEP_MS = 20;

export interface Server {
  /** A worker listens, for its health checks and metrics, only when it is given a port. */
  url: string | undefined;
  app: App;
  services: Services;
  /** Lets runs end or hands them over, and then stops. */
  close(): Promise<void>;
}

/** Throws `StartupError` for anything that the operator can put right. */
export async function startServer(settings: Settings, role: Role = "all"): Promise<Server> {
  if (role !== "all" && !settings.databaseUrl) {
    throw new StartupError(`--role ${role} needs DATABASE_URL: the embedded database serves one process.`);
  }
  const log = createLog(settings.logLevel);
  const works = role !== "api";

  // Undone from last to first, also when the start fails halfway.
  const undo: (() => unknown)[] = [];
  const stop = async () => {
    for (const step of undo.splice(0).reverse()) {
      await Promise.resolve(step()).catch((err) => log.warn({ err }, "A step of shutting down failed."));
    }
  };

  try {
    const store = await connectStore(settings, works, log);
    undo.push(store.close);
    for (const failure of (await store.migrations.migrateTenants()).failed) {
      log.error(failure, "A tenant could not be migrated, and answers 503 until it is.");
    }

    const services = await connectServices(settings, store, log);
    const { runtime, followers, tasks } = services;
    undo.push(services.close);
    await store.heartbeat.start((drivers) => runtime.host.nudge(drivers));
    undo.push(() => store.heartbeat.stop());

    const app = await createApp(services, role !== "worker");
    undo.push(() => closeGently(app));
    const url = role === "worker" && settings.port === undefined ? undefined : await listen(app, settings);
    if (role !== "worker") services.callbackUrls.base ??= url;
    undo.push(
      () => followers.closeAll(),
      () => runtime.host.drain(DRAIN_RUNS_MS, DRAIN_EFFECTS_MS),
      () => services.turnstile.close(),
      () => Promise.all([store.jobs.stopWorking(), tasks.stop()]),
    );
    if (works) {
      await store.jobs.work<WakeUp>("wake", WAKE_SLOTS, (wakeUp) => wakeInTurn(services, wakeUp));
      await store.jobs.work<WakeUp>("timer", WAKE_SLOTS, (wakeUp) => wakeInTurn(services, wakeUp));
      await store.jobs.work<WakeUp>("takeover", TAKEOVER_SLOTS, (wakeUp) => runtime.wake(wakeUp));
      await store.jobs.work<TaskJob>("task", TASK_SLOTS, (job) => tasks.run(job));
    }
    let closing: Promise<void> | undefined;
    return { url, app, services, close: () => (closing ??= stop()) };
  } catch (error) {
    await stop();
    throw error;
  }
}

export async function migrate(settings: StorageSettings): Promise<MigrationReport> {
  const store = await connectStore(settings, false, createLog(settings.logLevel));
  return store.migrations.migrateTenants().finally(store.close);
}

/** A tenant's backlog of jobs is a flood like any other. */
async function wakeInTurn({ turnstile, runtime }: Services, wakeUp: WakeUp) {
  const { leave } = await turnstile.enter({ tenant: wakeUp.session.tenant.uid });
  const woken = runtime.wake(wakeUp);
  woken.then(({ done }) => done).then(leave, leave);
  return woken;
}

/** Lets responses that are on their way arrive, and closes each connection once it is idle. */
async function closeGently(app: App): Promise<void> {
  const sweep = setInterval(() => app.server.closeIdleConnections(), IDLE_SWEEP_MS);
  const deadline = setTimeout(() => app.server.closeAllConnections(), DRAIN_RESPONSES_MS);
  await app.close().finally(() => {
    clearInterval(sweep);
    clearTimeout(deadline);
  });
}

async function listen(app: App, { host, port = DEFAULT_PORT }: Settings): Promise<string> {
  await app.ready();
  // Fastify logs each address that it binds. "Listening" is for the command to say, once the workers have started too.
  await app.listen({ host, port, listenTextResolver: (address) => `Bound ${address}` }).catch(({ code, message }) => {
    const reason = code === "EADDRINUSE" ? "the port is in use. Set PORT to another" : message;
    throw new StartupError(`Cannot listen on ${host}:${port}: ${reason}.`);
  });
  const reachable = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${(app.server.address() as AddressInfo).port}`;
}
