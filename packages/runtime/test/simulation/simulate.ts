import { audit } from "./audit.ts";
import { Cluster } from "./cluster.ts";
import { Database } from "./database.ts";
import { Models } from "./models.ts";
import { People } from "./people.ts";
import { follow } from "./reader.ts";
import { Target } from "./target.ts";
import { AGENTS, TENANT, Tenant, USERS } from "./tenant.ts";
import { watch } from "./watch.ts";
import { World } from "./world.ts";

const STORM_MS = 45_000;
const SETTLING_POLL_MS = 3_000;
/** Far more than all the retries and take-overs of a seed take, end to end. */
const MAX_SETTLING_POLLS = 600;
/** The longest that a process can still be paused or cut off once the storm is over. */
const MAX_FOLLOWER_LAG_MS = 95_000;

/** One seed: a storm of requests and faults, then calm until nothing moves, then one more message to each session. */
export async function simulate(seed) {
  const world = new World(seed);
  const db = new Database();
  const parts = { world, db, tenant: new Tenant(world), models: new Models(world), target: new Target(world) };
  const cluster = new Cluster(parts);
  const people = new People({ ...parts, cluster });
  watch(parts);

  const sessions = Array.from({ length: world.between(1, 3) }, () => {
    const ref = { tenant: TENANT, id: world.newId("session") };
    return { ref, user: world.pick(USERS), agent: world.pick(AGENTS), events: [], driver: null };
  });
  for (const row of sessions) db.sessions.set(row.ref.id, row);
  const checkFollower = world.chance(0.2) ? follow({ world, cluster }, sessions[0]) : undefined;

  async function settle() {
    for (let polls = 0; ; polls++) {
      await world.sleep(SETTLING_POLL_MS);
      world.check(polls < MAX_SETTLING_POLLS, "nothing is left stuck", "the work never ends");
      if (people.plans + cluster.requests + db.leases.size > 0) continue;
      if (db.jobs.size === 0) break;
      // Only timers are left, and some are days away.
      world.now = Math.max(world.now, Math.min(...[...db.jobs].map(({ due = 0 }) => due)));
    }
    const held = sessions.find(({ driver }) => driver !== null);
    world.check(!held, "nothing is left stuck", `${held?.ref.id} has a driver and no wake-up`);
  }

  await world.run(async () => {
    for (let left = world.between(2, 6); left > 0; left--) people.later(() => people.say(world.pick(sessions)));
    if (world.chance(0.3)) people.later(() => people.signal());
    if (world.chance(0.4)) people.later(() => people.changeSomething());
    if (world.chance(0.1)) people.later(() => people.takeOverForAWhile(world.pick(sessions)));
    await world.sleep(STORM_MS);
    world.stormy = false;
    await settle();
    audit({ ...parts, people });

    parts.tenant.change({ ana: "clerk", bo: "clerk" });
    const probes = await Promise.all(sessions.map((row) => people.say(row, "reject")));
    await settle();
    for (const { ref, placed } of probes) {
      const end = db.sessions.get(ref.id).events.findLast(({ runId }) => runId === placed?.runId);
      world.check(end?.stopReason === "completed", "each session answers a new message", ref.id);
    }
    if (checkFollower) await world.sleep(MAX_FOLLOWER_LAG_MS).then(checkFollower);
  });
  return world;
}
