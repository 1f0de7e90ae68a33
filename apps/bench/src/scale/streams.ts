import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@arreio/testkit";
import type { Scenario } from "../lab.ts";
import { treeCpu } from "../measure/cpu.ts";
import { readMemory } from "../measure/memory.ts";
import { figure } from "../report.ts";
import { startArena } from "../turn/arena.ts";
import { arreio } from "../turn/contenders.ts";
import { repeat, takeTurns, WARM_UP_TURNS } from "../turn/load.ts";

const STREAMS = 5_000;
const WATCH_SECONDS = 10;
/** Every so many streams are sent a run at the end, to show that they were alive. */
const CHECKED_EVERY = 100;

/** What it costs to keep streams open, each on a session of its own. */
export const streams: Scenario = async (lab) => {
  const ours = await (await startArena(lab)).enter(arreio);
  const { server, admin, database, serviceKey } = ours;
  await takeTurns(ours, WARM_UP_TURNS);
  const ids: string[] = [];
  await repeat(STREAMS, async () => ids.push((await admin.as("reader").sessions.create({ agent: "support" })).id));
  const before = await readMemory(server);

  const heard = new Map<string, string>();
  const headers = { authorization: `Bearer ${serviceKey}`, "arreio-user": "reader", accept: "text/event-stream" };
  await repeat(STREAMS, async (_, index) => {
    const id = ids[index] as string;
    const opening = once(get(`${server.url}/v1/sessions/${id}/events`, { headers, agent: false }), "response");
    const [response] = (await lab.keep(opening, async ([opened]) => opened.destroy())) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`A stream was refused with ${response.statusCode}.`);
    response.on("error", () => {}).on("data", (chunk) => heard.set(id, `${heard.get(id)}${chunk}`));
  });

  const held: number[] = [];
  const [cpuBefore, readPostgresCpu] = [treeCpu(server.pid).totalMs, database.meterCpu()];
  while (held.length < WATCH_SECONDS) held.push(await sleep(1_000).then(() => database.heldConnections()));
  const cpuMs = treeCpu(server.pid).totalMs - cpuBefore + (await readPostgresCpu());
  const after = await readMemory(server);

  for (const id of ids.filter((_, index) => index % CHECKED_EVERY === 0)) {
    await admin.as("reader").runs.create(id, { input: "Where is order 1?" });
    await until(() => heard.get(id)?.includes("run.ended"));
  }

  const each = (part: keyof typeof after) => ((after[part] - before[part]) * 1000) / STREAMS;
  return {
    title: `${STREAMS} open streams`,
    figures: {
      "RSS of each, kB": { Arreio: figure([each("rss")]) },
      "Live heap of each, kB": { Arreio: figure([each("heap")]) },
      "Connections in a transaction or a query": { Arreio: figure(held) },
      "CPU of all, with Postgres, ms a second": { Arreio: figure([cpuMs / WATCH_SECONDS]) },
    },
    targets: [
      { name: "the RSS of a stream, in kB,", measured: each("rss"), atMost: 100 },
      { name: "the number of connections held", measured: figure(held).median, atMost: 0 },
    ],
  };
};
