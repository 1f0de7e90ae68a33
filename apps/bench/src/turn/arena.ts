import type { Lab } from "../lab.ts";
import { Database } from "../measure/database.ts";
import { startPostgres } from "../services/index.ts";
import type { Contender } from "./contenders.ts";
import { type Stubs, startStubs } from "./standard.ts";

export type Entrant<Entered = Contender> = (lab: Lab, database: Database, stubs: Stubs) => Promise<Entered>;

/** One Postgres and one pair of stubs. Each contender that enters gets a database of its own. */
export async function startArena(lab: Lab, options?: Parameters<typeof startPostgres>[0]) {
  const postgres = await lab.keep(startPostgres(options), (service) => service.stop());
  const stubs = await startStubs(lab);
  let entered = 0;
  return {
    stubs,
    enter: async <Entered>(start: Entrant<Entered>) =>
      start(lab, await Database.create(lab, postgres, `contender_${++entered}`), stubs),
  };
}
