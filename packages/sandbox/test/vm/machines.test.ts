import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { Machines } from "../../src/vm/machines.ts";

const IDLE_MS = 1000;
const settled = () => vi.advanceTimersByTimeAsync(0);

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function poolOf(machines, machinesPerTenant = machines) {
  const alive = new Set();
  const pool = new Machines({ machines, machinesPerTenant, idleMs: IDLE_MS }, async (life) => {
    const machine = {};
    machine.ended = new Promise((resolve) => {
      machine.end = () => resolve(void alive.delete(machine));
    });
    life.addEventListener("abort", machine.end);
    alive.add(machine);
    expect(alive.size).toBeLessThanOrEqual(machines);
    return machine;
  });

  /** `name` is a tenant's letter and a session's number. */
  async function ask(name, signal = new AbortController().signal) {
    const asked = { state: "waiting" };
    pool.lease({ tenant: name[0], session: name.slice(1) }, signal).then(async (lease) => {
      if (!lease) return Object.assign(asked, { state: "refused" });
      const release = async (keep = true) => [lease.release(keep), await settled()];
      return Object.assign(asked, { machine: await lease.machine, state: "working", release });
    });
    await settled();
    return asked;
  }

  async function use(name) {
    const { machine, release } = await ask(name);
    await release();
    return machine;
  }
  return { pool, alive, ask, use };
}

describe("the pool of machines", () => {
  it("keeps a machine for its own session, until it has been idle too long", async () => {
    const { use, alive } = poolOf(4);
    expect(alive.size).toBe(0);
    const first = await use("a1");
    expect(new Set([first, await use("a2"), await use("b1")]).size).toBe(3);
    await vi.advanceTimersByTimeAsync(IDLE_MS - 1);
    expect(await use("a1")).toBe(first);
    await vi.advanceTimersByTimeAsync(IDLE_MS - 1);
    expect([...alive]).toEqual([first]);
    await vi.advanceTimersByTimeAsync(1);
    expect(alive.size).toBe(0);
  });

  it("runs a session's jobs one at a time, on a new machine if the last was not kept", async () => {
    const { ask } = poolOf(4);
    const [first, second, third] = [await ask("a1"), await ask("a1"), await ask("a1")];
    await vi.advanceTimersByTimeAsync(10 * IDLE_MS);
    expect(second.state).toBe("waiting");
    await first.release();
    expect([second.machine === first.machine, third.state]).toEqual([true, "waiting"]);
    await second.release(false);
    expect([third.machine === first.machine, third.state]).toEqual([false, "working"]);
  });

  it("replaces a machine that died while idle", async () => {
    const { use } = poolOf(1);
    const first = await use("a1");
    first.end();
    await settled();
    expect(await use("a1")).not.toBe(first);
  });

  it("makes room with the oldest idle machine of the tenant that has the most", async () => {
    const { use, alive } = poolOf(3);
    const [b1, a1, a2] = [await use("b1"), await use("a1"), await use("a2")];
    await use("c1");
    expect([b1, a1, a2].map((machine) => alive.has(machine))).toEqual([true, false, true]);
  });

  it("leaves machines for other tenants", async () => {
    const { ask } = poolOf(3, 2);
    const asked = [await ask("a1"), await ask("a2"), await ask("a3"), await ask("b1")];
    expect(asked.map(({ state }) => state)).toEqual(["working", "working", "waiting", "working"]);
  });

  it("gives a free machine to the tenant with the fewest at work", async () => {
    const { ask } = poolOf(2);
    const [a1, , a3, b1] = [await ask("a1"), await ask("a2"), await ask("a3"), await ask("b1")];
    await a1.release();
    expect([a3.state, b1.state]).toEqual(["waiting", "working"]);
  });

  it("lets a tenant's long line hold up another tenant for one job only", async () => {
    const { ask } = poolOf(1);
    const [a1, a2, , b1] = [await ask("a1"), await ask("a2"), await ask("a3"), await ask("b1")];
    await a1.release();
    expect([a2.state, b1.state]).toEqual(["waiting", "working"]);
  });

  it("bounds each tenant's line, and lets a job leave it", async () => {
    const { ask } = poolOf(1);
    const leave = new AbortController();
    await ask("a0");
    const line = [await ask("a1", leave.signal)];
    for (let n = 2; n <= 33; n++) line.push(await ask(`a${n}`));
    expect([line[31].state, line[32].state, (await ask("b1")).state]).toEqual(["waiting", "refused", "waiting"]);
    leave.abort();
    expect([(await ask("a1")).state, line[0].state]).toEqual(["waiting", "refused"]);
  });

  it("ends every machine when it closes, and starts no more", async () => {
    const { pool, ask, use, alive } = poolOf(2, 1);
    await use("b1");
    const [, waiting] = [await ask("a1"), await ask("a2")];
    await pool.close();
    expect([(await ask("c1")).state, waiting.state, alive.size]).toEqual(["refused", "refused", 0]);
  });
});
