import type { Arreio } from "@arreio/client";
import type { Scenario } from "../lab.ts";
import { readMemory } from "../measure/memory.ts";
import { figure } from "../report.ts";
import { startArena } from "../turn/arena.ts";
import { arreio } from "../turn/contenders.ts";
import { interleave, takeTurns } from "../turn/load.ts";

const READINGS = 5;
const READS = 9;
const PAGE = { limit: 100 };

/** The first page of each, as the console asks for it. */
const LISTS: Record<string, (admin: Arreio) => Promise<unknown>> = {
  Sessions: (admin) => admin.sessions.list(PAGE),
  "One user's sessions": (admin) => admin.sessions.list({ ...PAGE, user: "user-7" }),
  Runs: (admin) => admin.runs.list(PAGE),
  "One user's runs": (admin) => admin.runs.list({ ...PAGE, user: "user-7" }),
  "Failed runs, of which there are none": (admin) => admin.runs.list({ ...PAGE, stopReason: "failed" }),
  "Pending approvals": (admin) => admin.approvals.list({ ...PAGE, status: "pending" }),
  "Usage by day": (admin) => admin.usage.report({ groupBy: ["day"] }),
  "Usage by user and model": (admin) => admin.usage.report({ groupBy: ["user", "model"] }),
};

/** One process takes very many turns. */
export const endurance: Scenario = async (lab, { turnCount }) => {
  const ours = await (await startArena(lab)).enter(arreio);
  const stretch = Math.ceil(turnCount / READINGS);
  const readings = [];
  while (readings.length < READINGS) {
    await takeTurns(ours, stretch);
    readings.push(await readMemory(ours.server));
  }
  const times = await interleave(Object.values(LISTS), READS, async (list) => {
    const begun = performance.now();
    await list(ours.admin);
    return performance.now() - begun;
  });

  const lists = Object.keys(LISTS).map((name, index) => [`${name}, ms`, { Time: figure(times[index] ?? []) }] as const);
  const memory = readings.map(({ rss, heap }, index) => [
    `After ${(index + 1) * stretch} turns, MB`,
    { RSS: figure([rss]), "Live heap": figure([heap]) },
  ]);
  // By the first reading, the caches of sessions are full.
  const growth = (readings.at(-1)?.heap ?? Number.NaN) / (readings[0]?.heap ?? Number.NaN);
  return {
    title: `${READINGS * stretch} turns in one process`,
    figures: Object.fromEntries([...memory, ...lists]),
    targets: [
      { name: "the last live heap as a multiple of the first", measured: growth, atMost: 1.1 },
      {
        name: "the slowest list, in ms,",
        measured: Math.max(...lists.map(([, { Time }]) => Time.median)),
        atMost: 100,
      },
    ],
  };
};
