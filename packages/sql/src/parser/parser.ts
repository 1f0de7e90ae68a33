import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Pool } from "@arreio/runtime";
import { Refused } from "../refused.ts";
import { tooDeep } from "./mentions.ts";
import type { Statement } from "./statement.ts";
import type { Answer, Question } from "./worker.ts";

const WORKER = new URL(
  import.meta.url.endsWith(".ts") ? "../../../../dist/sql-parser.js" : "sql-parser.js",
  import.meta.url,
);
const QUEUE = { running: 1, taken: 2_000, takenByTenant: 200 };
const MAX_PARSE_MS = 15_000;
const IDLE_MS = 60_000;

/**
 * Postgres's parser, in a thread. A deep enough query overflows its stack and leaves its memory unfit for the next
 * one, so after any failure the thread is replaced.
 */
export class Parser {
  readonly #queue = new Pool(QUEUE, () => new Refused("Too many queries are waiting. Try again in a moment."));
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  /** The queue lets go of work whose signal has fired, and the thread must still answer one question at a time. */
  #last: Promise<unknown> = Promise.resolve();

  async parse(tenant: string, question: Question, signal: AbortSignal): Promise<Statement> {
    const answer = await this.#queue.run(tenant, signal, () => {
      const asked = this.#last.then(() => this.#ask(question));
      this.#last = asked.catch(() => {});
      return asked;
    });
    if ("refusal" in answer) throw new Refused(answer.refusal);
    return answer.statement;
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    clearTimeout(this.#idle);
    await worker?.terminate();
  }

  async #ask(question: Question): Promise<Answer> {
    clearTimeout(this.#idle);
    this.#worker ??= new Worker(WORKER, { env: {}, execArgv: [] }).on("error", () => {});
    this.#worker.unref();
    try {
      this.#worker.postMessage(question);
      const [answer] = await once(this.#worker, "message", { signal: AbortSignal.timeout(MAX_PARSE_MS) });
      this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
      return answer;
    } catch (error) {
      await this.close();
      const { name } = error as Error;
      if (name === "AbortError")
        throw new Refused(`The query could not be read within ${MAX_PARSE_MS} ms. Make it shorter.`);
      throw name === "RangeError" ? tooDeep() : error;
    }
  }
}
