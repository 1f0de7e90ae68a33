import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";

const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 30_000;
const KEPT_OUTPUT_CHARS = 4_000;
/** For root, `nobody`: Postgres and PgBouncer refuse to run as root. */
export const UNPRIVILEGED = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;

export interface DaemonOptions extends Pick<SpawnOptions, "cwd" | "env" | "uid" | "gid"> {
  /** What it prints once it takes connections. */
  ready: RegExp;
  stopSignal: NodeJS.Signals;
}

export interface Service {
  url: string;
  /** Changes with each restart. */
  readonly pid: number;
  readonly running: boolean;
  /** The end of what it has printed. */
  readonly output: string;
  /** Stops it, with this signal if one is given, and starts it again at the same address. */
  restart(signal?: NodeJS.Signals): Promise<void>;
  /** Stops it for good, and removes its files. */
  stop(): Promise<void>;
}

/** A server in a child process, which does not outlive this one. */
export class Daemon {
  /** The end of what it has printed. */
  output = "";

  readonly #command: string;
  readonly #args: string[];
  readonly #options: DaemonOptions;
  #child: ChildProcess | undefined;

  constructor(command: string, args: string[], options: DaemonOptions) {
    this.#command = command;
    this.#args = args;
    this.#options = options;
  }

  get pid(): number {
    if (this.#child?.pid === undefined) throw new Error(`${this.#command} is not running.\n${this.output}`);
    return this.#child.pid;
  }

  get running(): boolean {
    return this.#child !== undefined;
  }

  async start(): Promise<void> {
    const { ready, stopSignal, ...options } = this.#options;
    const child = spawn(this.#command, this.#args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    const abandon = () => child.kill(stopSignal);
    process.once("exit", abandon);
    this.#child = child;
    this.output = "";

    let timer: NodeJS.Timeout | undefined;
    const started = new Promise<void>((resolve, reject) => {
      const fail = (reason: string) => reject(new Error(`${this.#command} ${reason}.\n${this.output}`.trim()));
      const hear = (text: string) => {
        const heard = this.output + text;
        this.output = heard.slice(-KEPT_OUTPUT_CHARS);
        if (ready.test(heard)) resolve();
      };
      child.stdout.setEncoding("utf8").on("data", hear);
      child.stderr.setEncoding("utf8").on("data", hear);
      child.once("error", ({ message }) => fail(`could not be run. Is it installed? ${message}`));
      child.once("close", () => {
        process.off("exit", abandon);
        this.#child = undefined;
        fail("stopped while starting");
      });
      timer = setTimeout(fail, START_TIMEOUT_MS, `was not ready after ${START_TIMEOUT_MS} ms`);
    });
    await started.finally(() => clearTimeout(timer));
  }

  async stop(signal = this.#options.stopSignal): Promise<void> {
    const child = this.#child;
    if (child?.pid === undefined) return;
    const timer = setTimeout(() => child.kill("SIGKILL"), STOP_TIMEOUT_MS);
    child.kill(signal);
    await once(child, "close");
    clearTimeout(timer);
  }

  /** Starts it. `remove` deletes its files, when it is stopped or if it fails to start. */
  async serve(url: string, remove: () => Promise<void> = async () => {}): Promise<Service> {
    const daemon = this;
    const stop = () => this.stop().finally(remove);
    await this.start().catch(async (error) => {
      await stop();
      throw error;
    });
    return {
      url,
      get pid() {
        return daemon.pid;
      },
      get running() {
        return daemon.running;
      },
      get output() {
        return daemon.output;
      },
      restart: (signal) => this.stop(signal).then(() => this.start()),
      stop,
    };
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
