import { setMaxListeners } from "node:events";
import { type Clock, Gone, type Http, type Receipt, Repeated, type TaskHost, TooManyRuns } from "@arreio/runtime";
import { announce, ExternalIdTaken, readAnnouncement, type TaskJob } from "@arreio/store";
import { personalData } from "./capabilities.ts";
import { sections } from "./config/sections.ts";
import { type SessionParts, sessionsFor } from "./sessions.ts";
import { type Tenant, TenantUnavailable } from "./tenants/directory.ts";

type Host = TaskHost<unknown, unknown>;

interface Parts extends SessionParts {
  http: Http;
  clock: Clock;
}

/** Runs the tasks of capabilities, each with a host that reaches one tenant. */
export class Tasks {
  readonly #parts: Parts;
  readonly #stopping = new AbortController();

  constructor(parts: Parts) {
    this.#parts = parts;
    setMaxListeners(0, this.#stopping.signal);
  }

  async run(job: TaskJob): Promise<undefined> {
    const tenant = await this.#parts.directory.tenant(job.tenant.id);
    if (tenant?.uid !== job.tenant.uid) return;
    const section = sections.get(job.section);
    if (!section?.work) throw new TenantUnavailable("This task was left by a newer release than this server's.");
    await section.work(job, this.#host(tenant, job)).catch((error) => {
      if (!(error instanceof Gone)) throw error;
    });
  }

  /** Asks the tasks that are under way to stop, so that another process takes them up. */
  stop(): void {
    this.#stopping.abort();
  }

  #host(tenant: Tenant, { section, name }: TaskJob): Host {
    const { store, http, clock } = this.#parts;
    const admin = store.admin(tenant, section);
    return {
      tenant,
      entry: tenant.config.sections.get(section)?.get(name),
      http,
      clock,
      signal: this.#stopping.signal,
      enqueue: (task) => store.db.transaction((tx) => store.jobs.addTasks(tx, tenant, [{ ...task, section, name }])),
      startRun: (session, text) => this.#startRun(tenant, section, session, text),
      sessions: sessionsFor(this.#parts, tenant, section, name),
      async readEvent({ sessionId, seq }) {
        const [event] = await store.journal.read({ tenant, id: sessionId }, seq, 1);
        const session = event && (await store.sessions.find(tenant, sessionId));
        return session && { event, session };
      },
      readAnnouncement: (ref) => tenant.transaction((tx) => readAnnouncement(tx, ref)),
      announce: (tx, type, detail) => announce(tx, section, { type, name, detail }),
      expire: (cutoffs) => store.expire(tenant, cutoffs, personalData),
      unsubscribe: () => admin.unsubscribe(section, name, tenant.config.version),
      audit: (action, detail) => admin.note(action, name, detail),
    };
  }

  /** Two commits, each under a receipt, so that a repeat takes up where the first try left off. */
  async #startRun(tenant: Tenant, section: string, ...[wanted, text]: Parameters<Host["startRun"]>) {
    const { store, runtime, clock } = this.#parts;
    const receipt = (step: string, result: string): Receipt => ({
      key: `${section}/${step}/${wanted.externalId}`,
      requestHash: "",
      result,
    });

    const id = clock.newId();
    const session = await store.sessions
      .create(tenant, { ...wanted, id }, receipt("session", id))
      .catch(async (error) => {
        if (error instanceof Repeated) return store.sessions.find(tenant, error.result);
        if (error instanceof ExternalIdTaken) return error;
        throw error;
      });
    if (session instanceof ExternalIdTaken) return "The user has a session of another agent with this externalId.";
    if (!session) return undefined;

    const input = { runId: clock.newId(), agent: session.agent, user: session.user, text, whenBusy: "queue" } as const;
    try {
      await runtime.accept({ tenant, id: session.id }, input, { background: true, receipt: receipt("run", "") });
    } catch (error) {
      if (error instanceof TooManyRuns) return "The session with this externalId has too many open runs.";
      if (error instanceof Gone) return "The session was deleted before its run could start.";
      if (!(error instanceof Repeated)) throw error;
    }
    return undefined;
  }
}
