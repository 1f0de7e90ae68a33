import { setTimeout as sleep } from "node:timers/promises";
import { built, type Scenario } from "../lab.ts";
import { figure, percentile } from "../report.ts";
import { startArena } from "../turn/arena.ts";
import { arreio } from "../turn/contenders.ts";
import { ask, interleave, ratios, takeTurns, WARM_UP_TURNS } from "../turn/load.ts";

const FLOOD_CLIENTS = 256;
/** The flood's clients move in step, all opening sessions and then all sending. A round must outlast such a wave. */
const ROUND_TURNS = 120;
const PAUSE_MS = 80;
/** The other tenant has these open all along, as one with users does. */
const QUIET_STREAMS = 8;
type Flood = "streamed" | "background";
const FLOODS: (Flood | undefined)[] = [undefined, "streamed", "background"];

/** How long one tenant's turns take while another sends all that the server will take. */
export const flood: Scenario = async (lab, { rounds }) => {
  const victim = await (await startArena(lab)).enter((...place) => arreio(...place, { reaches: ["127.0.0.1"] }));
  const { adminKey } = await victim.addTenant("flooder");
  const settings = { ARREIO_URL: victim.server.url, ADMIN_KEY: adminKey, CLIENTS: `${FLOOD_CLIENTS}` };
  const flooder = await lab.node([built("flooder.js")], settings);
  const tell = async (what: Flood | "stop") => Number(await (await fetch(`${flooder.url}/${what}`)).text());
  await takeTurns(victim, WARM_UP_TURNS);
  const { id } = await victim.admin.as("user-0").sessions.create({ agent: "support" });
  const headers = { authorization: `Bearer ${victim.adminKey}`, accept: "text/event-stream" };
  for (let open = 0; open < QUIET_STREAMS; open++)
    await lab.keep(fetch(`${victim.server.url}/v1/sessions/${id}/events`, { headers }), async ({ body }) =>
      body?.cancel(),
    );

  const [quiet = [], flooded = [], queued = []] = await interleave(FLOODS, rounds, async (kind) => {
    if (kind) await tell(kind);
    const begun = performance.now();
    const times: number[] = [];
    while (times.length < ROUND_TURNS) {
      const start = performance.now();
      await ask(await victim.open("user-0"));
      times.push(performance.now() - start);
      await sleep(PAUSE_MS);
    }
    const seconds = (performance.now() - begun) / 1000;
    return { p50: percentile(times, 0.5), p95: percentile(times, 0.95), rate: (await tell("stop")) / seconds };
  });

  const of = (some: typeof quiet, part: "p50" | "p95" | "rate") => some.map((round) => round[part]);
  const row = (part: "p50" | "p95" | "rate") => ({
    Quiet: figure(of(quiet, part)),
    Flooded: figure(of(flooded, part)),
    "Flooded with background runs": figure(of(queued, part)),
  });
  const ratio = (some: typeof quiet) => figure(ratios(of(some, "p95"), of(quiet, "p95"))).median;
  return {
    title: `A flood of ${FLOOD_CLIENTS} clients of another tenant: ${rounds} rounds of ${ROUND_TURNS} turns`,
    figures: {
      "A turn's p50, ms": row("p50"),
      "A turn's p95, ms": row("p95"),
      "The flood's turns a second": row("rate"),
    },
    targets: [
      { name: "p95 as a multiple of that on a quiet server", measured: ratio(flooded), atMost: 2 },
      { name: "the same under background runs", measured: ratio(queued), atMost: 2 },
    ],
  };
};
