import { fileURLToPath } from "node:url";
import type { Report } from "./report.ts";
import { Daemon, freePort, type Service } from "./services/daemon.ts";

export type Scenario = (lab: Lab, options: ScenarioOptions) => Promise<Report>;

export interface ScenarioOptions {
  rounds: number;
  waitingRuns: number;
  tenantCount: number;
  turnCount: number;
  /** A file of documents, and of questions that they answer. */
  questions?: string;
  /** Where to write a profile of Arreio, if one is wanted. */
  profileFile?: string;
}

/** A path from the folder of the benchmark's bundles. */
export function built(path: string): string {
  return fileURLToPath(new URL(path, import.meta.url));
}

/** What one scenario runs in. Whatever it starts here is stopped after it, last first. */
export class Lab {
  readonly #started: Promise<() => Promise<unknown>>[] = [];
  #closing: Promise<void> | undefined;

  keep<Kept>(starting: Promise<Kept>, stop: (kept: Kept) => Promise<unknown>): Promise<Kept> {
    const stopper = starting.then((kept) => () => stop(kept));
    this.#started.push(stopper.catch(() => async () => {}));
    return starting;
  }

  /** A Node server on a free `PORT`. It gets no setting but these, so the caller's own keys cannot reach it. */
  async node(args: string[], settings: Record<string, string>): Promise<Service> {
    const port = await freePort();
    const env = { ...settings, NODE_ENV: "production", PORT: `${port}` };
    const daemon = new Daemon(process.execPath, args, { env, ready: /is listening on/, stopSignal: "SIGTERM" });
    return this.keep(daemon.serve(`http://127.0.0.1:${port}`), (service) => service.stop());
  }

  close(): Promise<void> {
    this.#closing ??= this.#stopAll();
    return this.#closing;
  }

  async #stopAll(): Promise<void> {
    for (let last = this.#started.pop(); last; last = this.#started.pop()) await (await last)().catch(console.error);
  }
}
