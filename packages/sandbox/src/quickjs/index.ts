import { Pool } from "@arreio/runtime";
import { type Backend, NotRun } from "../backend.ts";
import { Threads } from "./threads.ts";

/** Calls that run or wait, for each worker: in all, and of one tenant. */
const QUEUE = { taken: 64, takenByTenant: 16 };

/** Runs JavaScript, `workers` jobs at a time. It starts no thread until the first. */
export function startQuickJs(workers: number): Backend {
  const threads = new Threads();
  const pool = new Pool(
    { running: workers, taken: workers * QUEUE.taken, takenByTenant: workers * QUEUE.takenByTenant },
    () => new NotRun("The server is running too much code just now, so this was not run. Try again later."),
  );
  return {
    inTurn: ({ tenant }, signal, work) => pool.run(tenant, signal, () => work((job) => threads.run(job))),
    close: () => threads.close(),
  };
}
