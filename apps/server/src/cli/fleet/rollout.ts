import { setTimeout as sleep } from "node:timers/promises";
import { type Arreio, ArreioError, type BasePreview, type BasePreviewRequest, type Rebased } from "@arreio/client";
import { ask } from "../ask.ts";
import { replayAll } from "../explain/replay.ts";
import type { Findings } from "../explain/replay-summary.ts";
import { progressBar } from "../progress.ts";

const WATCH_POLL_MS = 2_000;

/** One tenant's part in a rollout. */
export interface Step extends Partial<Omit<BasePreview, "resolved">> {
  tenant: string;
  /** `stuck`: it was moved, and could not be moved back. */
  status: "valid" | "invalid" | "moved" | "unchanged" | "failed" | "rolled_back" | "stuck";
  problems?: string[];
  replay?: Findings;
  move?: Rebased;
}

export interface Pace {
  first: number;
  watch?: number;
  yes?: boolean;
}

/** Changes nothing. With `since`, it also judges each tenant's calls from then on by what its config would be. */
export async function validate(
  client: Arreio,
  tenants: string[],
  base: BasePreviewRequest,
  since?: string,
): Promise<Step[]> {
  const steps = tenants.map((tenant): Step => ({ tenant, status: "valid" }));
  await withProgress(steps, async (step) => {
    try {
      const { resolved, ...found } = await client.tenants.preview(step.tenant, base);
      Object.assign(step, found);
      if (since && found.changed.length > 0)
        step.replay = await replayAll(client.in(step.tenant), { since, config: resolved });
    } catch (error) {
      if (!(error instanceof ArreioError && [404, 422, 503].includes(error.problem.status))) throw error;
      Object.assign(step, { status: "invalid", problems: problemsOf(error) });
    }
  });
  return steps;
}

/** Moves a few tenants, and then the rest. Returns why it stopped, if it did. */
export async function advance(client: Arreio, steps: Step[], to: { name: string; version: number }, pace: Pace) {
  const move = async (step: Step) => {
    step.move = await client.tenants.rebase(step.tenant, to).catch((error) => {
      Object.assign(step, { status: "failed", problems: problemsOf(error) });
      throw new Error(`${step.tenant} could not be moved.`);
    });
    step.status = step.move.version === step.move.before.version ? "unchanged" : "moved";
  };
  // A tenant that it changes nothing for would show nothing by going first.
  const ordered = steps.toSorted((a, b) => Number(!a.changed?.length) - Number(!b.changed?.length));
  const [few, rest] = [ordered.slice(0, pace.first), ordered.slice(pace.first)];
  try {
    const since = new Date().toISOString();
    await withProgress(few, move, 0, steps.length);
    if (pace.watch) await watch(client, few, since, pace.watch);
    if (rest.length > 0 && process.stdin.isTTY && !pace.yes) {
      const answer = await ask(
        `Moved ${few.map(({ tenant }) => tenant).join(", ")}. Go on to ${rest.length} more? [y/N] `,
      );
      if (!/^y(es)?$/i.test(answer)) return "You did not go on.";
    }
    await withProgress(rest, move, few.length, steps.length);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Each tenant goes back to the version that it came from, with whatever it has edited since. */
export async function retreat(client: Arreio, steps: Step[]): Promise<void> {
  const goBack = async (tenant: string, { version, before }: Rebased) => {
    // Not by its number, which for an imported tenant is another installation's.
    if (before.base) return client.tenants.rebase(tenant, { name: before.base.name, asOf: before.version });
    // It came from no base. If it has edited its config since, that is refused and not overwritten.
    const { config } = client.in(tenant);
    return config.apply(before.version > 0 ? (await config.version(before.version)).config : {}, {
      ifVersion: version,
    });
  };
  const moved = steps.filter(({ status }) => status === "moved");
  await withProgress(moved, (step) => noteRetreat(step, goBack(step.tenant, step.move as Rebased)));
}

/** Moves whoever else is on a version that was taken back, such as a tenant that was created meanwhile. */
export async function evacuate(client: Arreio, steps: Step[], from: number, to: { name: string; version: number }) {
  for await (const { id, base } of client.tenants.list({ base: to.name })) {
    if (base?.version !== from) continue;
    const step = steps.find(({ tenant }) => tenant === id) ?? { tenant: id, status: "moved" };
    if (!steps.includes(step)) steps.push(step);
    await noteRetreat(step, client.tenants.rebase(id, to));
  }
}

function noteRetreat(step: Step, going: Promise<unknown>): Promise<unknown> {
  return going.then(
    () => Object.assign(step, { status: "rolled_back", problems: undefined }),
    (error) => Object.assign(step, { status: "stuck", problems: problemsOf(error) }),
  );
}

/** Throws as soon as one of these tenants has a run that began since and has failed. */
async function watch(client: Arreio, steps: Step[], since: string, ms: number): Promise<void> {
  const polls = Array.from({ length: Math.ceil(ms / WATCH_POLL_MS) });
  await withProgress(polls, async () => {
    await sleep(ms / polls.length);
    for (const { tenant } of steps) {
      const [failed] = (await client.in(tenant).runs.list({ since, stopReason: "failed", limit: 1 })).data;
      if (failed) throw new Error(`A run of ${tenant} failed: ${failed.id}. ${failed.error ?? ""}`.trim());
    }
  });
}

function problemsOf(error: Error): string[] {
  const errors = error instanceof ArreioError ? error.problem.errors : undefined;
  return errors?.map(({ path, message }) => (path ? `${path}: ${message}` : message)) ?? [error.message];
}

async function withProgress<Item>(
  items: Item[],
  work: (item: Item) => Promise<unknown>,
  done = 0,
  total = items.length,
) {
  const bar = progressBar();
  try {
    for (const [index, item] of items.entries()) {
      await work(item);
      bar.show(done + index + 1, total);
    }
  } finally {
    bar.end();
  }
}
