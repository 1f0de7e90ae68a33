import { Followers, Health, NotServed, Runtime, Unavailable } from "../../src/index.ts";
import { journalOf } from "./journal.ts";
import { BEAT_MS, Presence } from "./presence.ts";
import { sourcesOf } from "./sources.ts";
import { STEP_USD } from "./tenant.ts";

const SHAKY_MS = 20;
const DRAIN_RUNS_MS = 500;
const DRAIN_EFFECTS_MS = 5_000;

/** A server: the real runtime, over ports that can each be the last thing it does. */
export class Process {
  alive = true;
  transactions = new Set();
  listeners = new Set();
  /** Called if it dies, as a broken connection would tell a client. */
  mourners = new Set();
  #cluster;
  #presence;
  #pausedUntil = 0;
  #cutOffUntil = 0;

  constructor(cluster) {
    const { world, tenant, models, target } = cluster;
    this.#cluster = cluster;
    this.name = world.newId("process");
    this.faultOdds = cluster.faultOdds;
    this.#presence = new Presence(cluster, this.name);
    const ports = {
      journal: journalOf(this, cluster),
      presence: this.#presence,
      bus: cluster.busOf(this),
      rulebook: {
        check: () => this.#serve().then(() => ({})),
        load: async (_tenant, user) => {
          await this.#serve();
          const rules = tenant.rulesFor(user);
          await this.hop();
          return rules;
        },
      },
      models: { call: (call) => models.call(this, call), cost: () => STEP_USD },
      runTool: (session, call) => target.run(this, session, call),
      sources: sourcesOf(this, cluster),
      clock: {
        now: () => world.now,
        after: (ms, act) => this.after(ms, act),
        soon: (act) => this.after(0, act),
        random: world.random,
        newId: () => world.newId(),
      },
      log: {
        warn() {},
        error: ({ err, error }) => world.check(err instanceof Unavailable, "no driver fails", err?.stack ?? error),
      },
    };
    ports.health = new Health(ports.clock);
    this.runtime = new Runtime(ports);
    this.followers = new Followers(ports);
    this.after(world.between(0, BEAT_MS), () => this.#beat());
  }

  /** A dead process's timers never fire, and a paused one's fire when it wakes. */
  after(ms, act) {
    const { world } = this.#cluster;
    const fire = () => {
      if (!this.alive) return;
      if (world.now < this.#pausedUntil) callOff = world.after(this.#pausedUntil - world.now, fire);
      else act();
    };
    let callOff = world.after(ms, fire);
    return () => callOff();
  }

  /** The gap between two operations. */
  hop(ms = this.#cluster.world.between(0, 4)) {
    const { world } = this.#cluster;
    // A machine that has just stalled is likely to stall again.
    const shaky = world.now >= this.#pausedUntil && world.now < this.#pausedUntil + SHAKY_MS;
    if (world.chance(shaky ? 0.1 : this.faultOdds * 3)) this.suffer();
    return new Promise((resolve) => this.after(ms, resolve));
  }

  async connect() {
    const { world } = this.#cluster;
    await this.hop();
    if (world.now < this.#cutOffUntil || world.fault("statement failed", this.faultOdds)) {
      throw new Unavailable("The database could not be reached.");
    }
  }

  suffer() {
    const { world } = this.#cluster;
    if (world.fault("crash", 0.3)) {
      this.die();
    } else if (world.fault("pause", 0.5)) {
      this.#pausedUntil = world.now + world.between(3_000, 25_000);
    } else if (world.fault("cut off", 0.3)) {
      this.#cutOffUntil = world.now + world.pick([1_000, 9_000, 20_000, 90_000]);
    } else if (!this.runtime.host.draining && world.fault("drain", 0.7)) {
      world.spawn(async () => {
        await this.runtime.host.drain(DRAIN_RUNS_MS, DRAIN_EFFECTS_MS);
        this.#presence.stop();
        this.die();
      });
    }
  }

  die() {
    if (!this.alive) return;
    this.alive = false;
    for (const tx of this.transactions) tx.end();
    for (const mourn of this.mourners) mourn();
    this.#cluster.replace(this);
  }

  async #serve() {
    await this.connect();
    if (this.#cluster.world.fault("not served", this.faultOdds)) throw new NotServed();
  }

  #beat() {
    if (this.#cluster.world.now >= this.#cutOffUntil) this.runtime.host.nudge(this.#presence.beat());
    this.after(BEAT_MS, () => this.#beat());
  }
}
