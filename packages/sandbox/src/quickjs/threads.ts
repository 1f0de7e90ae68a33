import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type Json, nestsTooDeep } from "@arreio/core";
import type { Finished, Job } from "../backend.ts";
import { outOfTime, STOPPED } from "../endings.ts";
import { asBuffers, type Ending, type Order, type Report } from "./messages.ts";
import { Output } from "./output.ts";

/** It is built beside the server's bundle. Node 20 cannot run its source, so ours too uses the last build. */
const WORKER = new URL(import.meta.url.endsWith(".ts") ? "../../../../dist/quickjs.js" : "quickjs.js", import.meta.url);
/** WebAssembly's frames are several times larger than what the engine counts against its own stack. */
const STACK_MB = 64;
const IDLE_MS = 30_000;

/** Runs JavaScript in worker threads: as many as there are jobs at once, which the caller bounds. */
export class Threads {
  readonly #idleMs: number;
  readonly #workers = new Set<Worker>();
  /** With the timers that end them. */
  readonly #idle = new Map<Worker, NodeJS.Timeout>();
  #isClosed = false;

  constructor(idleMs = IDLE_MS) {
    this.#idleMs = idleMs;
  }

  get workers(): number {
    return this.#workers.size;
  }

  async run(job: Job): Promise<Finished> {
    if (this.#isClosed) return { output: "", truncated: false, error: STOPPED };
    const worker = await this.#take();
    const output = Output.ofSize(job.limits.outputBytes);
    let ending: Ending | undefined;
    try {
      ending = job.signal.aborted || this.#isClosed ? { error: STOPPED } : await attend(worker, job, output);
    } finally {
      // Ending its thread is the one way to stop any code, and gives a full memory back at once.
      if (ending?.files) this.#rest(worker);
      else await worker.terminate();
    }
    const { value, error, files } = ending;
    return { ...output.read(), value: value && parseValue(value), error, workspace: files && asBuffers(files) };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#workers].map((worker) => worker.terminate()));
  }

  async #take(): Promise<Worker> {
    // The one that rested last, so that the others can be reaped.
    const rested = [...this.#idle.keys()].at(-1);
    if (rested) {
      this.#wake(rested);
      return rested;
    }
    const worker = new Worker(WORKER, { env: {}, execArgv: [], resourceLimits: { stackSizeMb: STACK_MB } });
    this.#workers.add(worker);
    // A job hears of an error by itself. Unheard, one would end the server.
    worker.on("error", () => {});
    worker.on("exit", () => {
      this.#wake(worker);
      this.#workers.delete(worker);
    });
    // Closing may end it before it is ready.
    await Promise.race([once(worker, "message"), once(worker, "exit")]);
    return worker;
  }

  #rest(worker: Worker): void {
    const reap = () => {
      this.#wake(worker);
      worker.terminate();
    };
    this.#idle.set(worker, setTimeout(reap, this.#idleMs));
  }

  #wake(worker: Worker): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
  }
}

/** Gives a worker the job and makes its reads, until it is done or must be cut off. */
async function attend(worker: Worker, job: Job, output: Output): Promise<Ending> {
  const { code, workspace, limits, reads, signal } = job;
  const over = new AbortController();
  const send = (order: Order) => over.signal.aborted || worker.postMessage(order);
  let deadline: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Ending>((resolve, reject) => {
      const stop = () => resolve({ error: STOPPED });
      const hear = (report: Report) => {
        if (report.type === "done") return resolve(report);
        const answer = async () => {
          const reading = await reads.call(report.tool, JSON.parse(report.input));
          send({ type: "answer", id: report.id, reading: JSON.stringify(reading) });
        };
        answer().catch(reject);
      };
      deadline = setTimeout(resolve, limits.timeMs, { error: outOfTime(limits) });
      signal.addEventListener("abort", stop);
      worker.on("message", hear).on("error", reject).on("exit", stop);
      over.signal.addEventListener("abort", () => {
        signal.removeEventListener("abort", stop);
        worker.off("message", hear).off("error", reject).off("exit", stop);
      });
      send({ type: "run", code, files: workspace, limits, reads: reads.names, output: output.shared });
    });
  } finally {
    clearTimeout(deadline);
    over.abort();
  }
}

/** One that the journal could not take stays text. */
function parseValue(json: string): Json {
  const value = JSON.parse(json);
  return nestsTooDeep({ value }) ? json : value;
}
