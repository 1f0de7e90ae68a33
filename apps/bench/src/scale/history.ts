import type { Scenario } from "../lab.ts";
import { figure } from "../report.ts";
import { startArena } from "../turn/arena.ts";
import { arreio, baseline, type Contender, type Say } from "../turn/contenders.ts";
import { ask, interleave, measureRound, ratios, repeat, takeTurns, WARM_UP_TURNS } from "../turn/load.ts";

const SESSIONS = 16;
/** In each round, each session takes this many turns. */
const ROUND_DEPTH = 2;
/** The rounds lie on both sides of this turn. */
const LATE_TURN = 100;
const EARLY_TURN = 10;
const LAST_TURN = 1_000;
/** Tables grow by pages, and a long session stores its state only now and then, so this many turns are measured. */
const STORAGE_TURNS = 600;

const openSessions = ({ open }: Contender, count: number) =>
  Promise.all(Array.from({ length: count }, (_, user) => open(`user-${user}`)));

async function deepen(sessions: Say[], turns: number): Promise<void> {
  await Promise.all(sessions.map((say) => repeat(turns, () => ask(say), 1)));
}

/** In kB a turn: how the files grow, and what is left of that without dead rows and free space. */
async function stored({ database }: Contender, sessions: Say[]): Promise<{ disk: number; live: number }> {
  const before = await database.compactedBytes();
  await deepen(sessions, STORAGE_TURNS / sessions.length);
  const each = (bytes: number) => (bytes - before) / STORAGE_TURNS / 1000;
  return { disk: each(await database.storedBytes()), live: each(await database.compactedBytes()) };
}

/** What a turn costs as its session grows old. */
export const history: Scenario = async (lab, { rounds }) => {
  const arena = await startArena(lab);
  const [theirs, ours] = [await arena.enter(baseline), await arena.enter(arreio)];
  const subjects = [];
  for (const contender of [theirs, ours]) {
    await takeTurns(contender, WARM_UP_TURNS);
    const sessions = await openSessions(contender, SESSIONS);
    await deepen(sessions, LATE_TURN - Math.floor((rounds * ROUND_DEPTH) / 2));
    subjects.push({ contender, sessions });
  }
  const [baselineMs, ourMs] = await interleave(subjects, rounds, async ({ contender, sessions }) => {
    return (await measureRound(contender, SESSIONS * ROUND_DEPTH, () => deepen(sessions, ROUND_DEPTH))).cpuMs;
  });

  const early = await stored(ours, await openSessions(ours, STORAGE_TURNS / EARLY_TURN));
  const long = await openSessions(ours, 1);
  await deepen(long, LAST_TURN - STORAGE_TURNS);
  const late = await stored(ours, long);

  const ratio = figure(ratios(ourMs, baselineMs));
  return {
    title: `Old sessions: ${rounds} rounds in ${SESSIONS} sessions, and one session of ${LAST_TURN} turns`,
    figures: {
      [`CPU at turn ${LATE_TURN}, ms`]: { Baseline: figure(baselineMs ?? []), Arreio: figure(ourMs ?? []) },
      "The same, as a multiple of the baseline's": { Arreio: ratio },
      [`Stored by each of turns 1 to ${EARLY_TURN}, kB`]: {
        Arreio: figure([early.disk]),
        Compacted: figure([early.live]),
      },
      [`Stored by each of turns ${LAST_TURN - STORAGE_TURNS + 1} to ${LAST_TURN}, kB`]: {
        Arreio: figure([late.disk]),
        Compacted: figure([late.live]),
      },
    },
    targets: [
      { name: `CPU at turn ${LATE_TURN} as a multiple of the baseline's`, measured: ratio.median, atMost: 1 },
      { name: "what a late turn stores, in kB,", measured: late.disk, atMost: 4 },
      { name: "that as a multiple of an early turn's", measured: late.disk / early.disk, atMost: 1.1 },
    ],
  };
};
