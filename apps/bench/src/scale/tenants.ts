import type { Scenario } from "../lab.ts";
import { readMemory } from "../measure/memory.ts";
import { figure } from "../report.ts";
import { startArena } from "../turn/arena.ts";
import { arreio, type Contender } from "../turn/contenders.ts";
import { interleave, measureRound, ratios, repeat, takeTurns } from "../turn/load.ts";
import { timeStarts } from "./idle.ts";

const CREATED_AT_ONCE = 3;
/** Each tenant's, before anything is measured. Each of the server's connections has caches of its own to fill. */
const WARM_UP_PASSES = 8;
const ROUND_TURNS = 250;

/** Each turn is for the next of `count` users, who are dealt out over `tenants`. */
function inRotation(tenants: [Contender, ...Contender[]], count: number): Pick<Contender, "open"> {
  let turns = 0;
  return {
    open() {
      const user = turns++ % count;
      return (tenants[user % tenants.length] as Contender).open(`user-${user}`);
    },
  };
}

/** Two servers with as many users, and as many turns behind them. One has one tenant, and the other one for each user. */
export const tenants: Scenario = async (lab, { rounds, tenantCount }) => {
  const arena = await startArena(lab);
  const [one, first] = [await arena.enter(arreio), await arena.enter(arreio)];
  const all: [Contender, ...Contender[]] = [first];
  await repeat(
    tenantCount - 1,
    async (_, index) => all.push(await first.addTenant(`tenant_${index}`)),
    CREATED_AT_ONCE,
  );
  const both = [
    { ...one, ...inRotation([one], tenantCount) },
    { ...first, ...inRotation(all, tenantCount) },
  ];

  // In turns, since V8 drops the compiled code of a server that is left idle for long.
  await interleave(both, WARM_UP_PASSES, (contender) => takeTurns(contender, tenantCount));
  const [ofOne = [], ofMany = []] = await interleave(both, rounds, (contender) => measureRound(contender, ROUND_TURNS));
  const rss: number[] = [];
  for (const { server } of both) rss.push((await readMemory(server)).rss);
  for (const { server } of both) await server.stop();
  const starts = await interleave(both, rounds, async ({ installation }) => {
    const { seconds, server } = await timeStarts(() => installation.start("all"), 1);
    await server.stop();
    return seconds[0] ?? Number.NaN;
  });

  const row = (samples: number[][]) => ({
    "1 tenant": figure(samples[0] ?? []),
    [`${tenantCount} tenants`]: figure(samples[1] ?? []),
  });
  const each = (part: "serverMs" | "postgresMs" | "cpuMs") =>
    [ofOne, ofMany].map((some) => some.map((round) => round[part]));
  const ratioOf = ([ofFirst, ofSecond]: number[][]) => figure(ratios(ofSecond, ofFirst)).median;
  return {
    title: `Many tenants: ${rounds} rounds of ${ROUND_TURNS} turns`,
    figures: {
      "Server CPU, ms": row(each("serverMs")),
      "Postgres CPU, ms": row(each("postgresMs")),
      "Server's RSS, MB": row(rss.map((mb) => [mb])),
      "Ready in, s": row(starts),
    },
    targets: [
      { name: "CPU as a multiple of one tenant's", measured: ratioOf(each("cpuMs")), atMost: 1.5 },
      { name: "the time to start as a multiple of one tenant's", measured: ratioOf(starts), atMost: 1.1 },
    ],
  };
};
