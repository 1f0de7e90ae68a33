import { setTimeout as sleep } from "node:timers/promises";
import { treeCpu } from "../measure/cpu.ts";
import type { Contender, Say } from "./contenders.ts";
import { question, verify } from "./standard.ts";

export const CONCURRENCY = 32;
export const WARM_UP_TURNS = 256;
/** For work that a server does after it has answered. */
const SETTLE_MS = 100;

let orders = 0;

/** One standard turn. Gives the milliseconds to its first text, and to its end. */
export async function ask(say: Say): Promise<{ firstMs: number; wholeMs: number }> {
  const order = ++orders;
  const start = performance.now();
  let firstMs: number | undefined;
  const text = await say(question(order), () => {
    firstMs ??= performance.now() - start;
  });
  verify(order, text);
  return { firstMs: firstMs ?? Number.NaN, wholeMs: performance.now() - start };
}

/** Calls `work` this many times, each as soon as one of `workers` is free. */
export async function repeat(
  times: number,
  work: (worker: number, index: number) => Promise<unknown>,
  workers = CONCURRENCY,
): Promise<void> {
  let begun = 0;
  const all = Array.from({ length: workers }, async (_, worker) => {
    while (begun < times) await work(worker, begun++);
  });
  await Promise.all(all);
}

/** Each of the users takes a turn in a new session as soon as their last has ended. */
export function takeTurns({ open }: Pick<Contender, "open">, turns: number): Promise<void> {
  return repeat(turns, async (user) => ask(await open(`user-${user}`)));
}

export type Round = Awaited<ReturnType<typeof measureRound>>;

/** What each of the turns that `take` takes costs. Left out, they are standard ones, with the creation of their sessions. */
export async function measureRound(contender: Contender, turns: number, take = () => takeTurns(contender, turns)) {
  const { pid, database } = contender;
  const writesBefore = await database.writes();
  const readPostgresCpu = database.meterCpu();
  const serverBefore = treeCpu(pid).totalMs;
  await take();
  await sleep(SETTLE_MS);
  const serverMs = (treeCpu(pid).totalMs - serverBefore) / turns;
  const postgresMs = (await readPostgresCpu()) / turns;
  const writes = ((await database.writes()) - writesBefore) / turns;
  return { serverMs, postgresMs, cpuMs: serverMs + postgresMs, writes };
}

/** A turn on a quiet server, after its session exists. A heartbeat falls into a few, so take the median of `commits`. */
export async function loneTurn({ open, database }: Contender): Promise<{ commits: number; firstMs: number }> {
  const say = await open("user-0");
  const before = await database.writes();
  const { firstMs } = await ask(say);
  await sleep(SETTLE_MS);
  return { commits: (await database.writes()) - before, firstMs };
}

/** Measures each in each round. Who goes first rotates, so that a drift in the machine's speed favours none. */
export async function interleave<Subject, Sample>(
  subjects: Subject[],
  rounds: number,
  measure: (subject: Subject) => Promise<Sample>,
): Promise<Sample[][]> {
  const samples = subjects.map((): Sample[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const place of subjects.keys()) {
      const index = (round + place) % subjects.length;
      samples[index]?.push(await measure(subjects[index] as Subject));
    }
  }
  return samples;
}

/** Round by round. */
export function ratios(ours: number[] = [], theirs: number[] = []): number[] {
  return ours.map((sample, round) => sample / (theirs[round] ?? Number.NaN));
}
