import { setTimeout as sleep } from "node:timers/promises";
import type { Scenario } from "../lab.ts";
import { treeCpu } from "../measure/cpu.ts";
import { COLLECTOR_FLAGS, readMemory, residentMb } from "../measure/memory.ts";
import { figure } from "../report.ts";
import type { Service } from "../services/index.ts";
import { startArena } from "../turn/arena.ts";
import { arreio } from "../turn/contenders.ts";

/** V8 is still compiling and collecting just after a start. */
const SETTLE_MS = 10_000;
const WATCH_MS = 30_000;

/** From the start of a process until it says that it is ready, in seconds. The last one is left running. */
export async function timeStarts(start: () => Promise<Service>, times: number) {
  const seconds: number[] = [];
  for (;;) {
    const begun = performance.now();
    const server = await start();
    if (!(await fetch(`${server.url}/readyz`)).ok) throw new Error("The server listens, and is not ready.");
    if (seconds.push((performance.now() - begun) / 1000) === times) return { seconds, server };
    await server.stop();
  }
}

/** A server with a tenant and nothing to do. */
export const idle: Scenario = async (lab, { rounds }) => {
  const { installation, database, server: first } = await (await startArena(lab)).enter(arreio);
  await first.stop();
  const { seconds, server } = await timeStarts(() => installation.start("all", { flags: COLLECTOR_FLAGS }), rounds);
  await sleep(SETTLE_MS);
  const [before, readPostgresCpu] = [treeCpu(server.pid).totalMs, database.meterCpu()];
  await sleep(WATCH_MS);
  const percent = (100 * (treeCpu(server.pid).totalMs - before)) / WATCH_MS;
  const postgresPercent = (100 * (await readPostgresCpu())) / WATCH_MS;
  const [rss, ready] = [residentMb(server.pid), figure(seconds)];
  return {
    title: "An idle server on Postgres",
    figures: {
      "Ready in, s": { Arreio: ready },
      "RSS, MB": { Arreio: figure([rss]) },
      "RSS after a full collection, MB": { Arreio: figure([(await readMemory(server)).rss]) },
      "Server CPU, % of a core": { Arreio: figure([percent]) },
      "Postgres CPU, % of a core": { Arreio: figure([postgresPercent]) },
    },
    targets: [
      { name: "the time until it is ready, in s,", measured: ready.median, atMost: 2 },
      { name: "RSS, in MB,", measured: rss, atMost: 150 },
      { name: "the server's share of a core, in %,", measured: percent, atMost: 2 },
    ],
  };
};
