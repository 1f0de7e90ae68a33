import type { Lab, ScenarioOptions } from "../lab.ts";
import { startProfile } from "../measure/profile.ts";
import { figure, type Report } from "../report.ts";
import { type Entrant, startArena } from "./arena.ts";
import { baseline, type Contender } from "./contenders.ts";
import { stubsAlone } from "./floor.ts";
import { CONCURRENCY, interleave, loneTurn, measureRound, ratios, takeTurns, WARM_UP_TURNS } from "./load.ts";

const ROUND_TURNS = 96;
const LONE_TURNS = 25;

/** The samples of one contender. */
export interface Tally {
  name: string;
  cpuMs: number[];
  addedMs: number[];
  commits: number[];
  storedKb: number;
}

/** Runs the standard turn on the baseline and on `entrants`, of which the first is the one that may be profiled. */
export async function compare(lab: Lab, { rounds, profileFile }: ScenarioOptions, entrants: Entrant[]) {
  const arena = await startArena(lab);
  const contenders: Contender[] = [];
  const emptyBytes: number[] = [];
  for (const entrant of [baseline, ...entrants]) {
    const contender = await arena.enter(entrant);
    contenders.push(contender);
    emptyBytes.push(await contender.database.storedBytes());
    await takeTurns(contender, WARM_UP_TURNS);
  }

  const stopProfile = profileFile && contenders[1] ? startProfile(contenders[1].pid, profileFile) : undefined;
  const loaded = await interleave(contenders, rounds, (contender) => measureRound(contender, ROUND_TURNS));
  const profile = await stopProfile?.();
  const floors: number[] = [];
  const lone = await interleave(contenders, LONE_TURNS, async (contender) => {
    floors.push(await stubsAlone(arena.stubs));
    return loneTurn(contender);
  });
  const floorMs = figure(floors).median;

  const turns = WARM_UP_TURNS + rounds * ROUND_TURNS + LONE_TURNS;
  const tallies = await Promise.all(
    contenders.map(async ({ name, database }, index) => ({
      name,
      serverMs: loaded[index]?.map(({ serverMs }) => serverMs) ?? [],
      postgresMs: loaded[index]?.map(({ postgresMs }) => postgresMs) ?? [],
      cpuMs: loaded[index]?.map(({ cpuMs }) => cpuMs) ?? [],
      addedMs: lone[index]?.map(({ firstMs }) => firstMs - floorMs) ?? [],
      commits: lone[index]?.map(({ commits }) => commits) ?? [],
      storedKb: ((await database.storedBytes()) - (emptyBytes[index] ?? 0)) / turns / 1000,
    })),
  );

  const row = (samples: (tally: (typeof tallies)[number]) => number[]) =>
    Object.fromEntries(tallies.map((tally) => [tally.name, figure(samples(tally))]));
  const version = await contenders[0]?.database.version();
  const report: Report = {
    title: `The standard turn: ${rounds} rounds of ${ROUND_TURNS} turns, ${CONCURRENCY} at a time, on Postgres ${version}. The stubs alone take ${floorMs.toFixed(1)} ms to the first token.`,
    figures: {
      "Server CPU, ms": row(({ serverMs }) => serverMs),
      "Postgres CPU, ms": row(({ postgresMs }) => postgresMs),
      "CPU as a multiple of the baseline's": row(({ cpuMs }) => ratios(cpuMs, tallies[0]?.cpuMs)),
      "Added time to first token, ms": row(({ addedMs }) => addedMs),
      "Write commits of a lone turn": row(({ commits }) => commits),
      "Stored, kB": row(({ storedKb }) => [storedKb]),
    },
    targets: [],
    profile,
  };
  return { report, tallies: tallies as Tally[] as [baseline: Tally, first: Tally, ...rest: Tally[]] };
}
