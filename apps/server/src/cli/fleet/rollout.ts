import { setTimeout as sleep } from "node:timers/promises";
import { type Arreio, ArreioError, type BasePreview, type BasePreviewRequest, type Rebased } from "@arreio/client";
import { ask } from "../ask.ts";
import { replayAll } from "../explain/replay.ts";
import type { Findings } from "../explain/replay-summary.ts";
import { progressBar } from "../progress.ts";

const WATCH_POLL_MS = 2_000;

/** One tenant's part in a rollout. */
export interface Part extends Partial<Omit<BasePreview, "resolved">> {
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
): Promise<Part[]> {
  const parts = tenants.map((tenant): Part => ({ tenant, status: "valid" }));
  await withProgress(parts, async (part) => {
    try {
      const { resolved, ...found } = await client.tenants.preview(part.tenant, base);
      Object.assign(part, found);
      if (since && found.changed.length > 0)
        part.replay = await replayAll(client.in(part.tenant), { since, config: resolved });
    } catch (error) {
      if (!(error instanceof ArreioError && [404, 422, 503].includes(error.problem.status))) throw error;
      Object.assign(part, { status: "invalid", problems: problemsOf(error) });
    }
  });
  return parts;
}

/** Moves a few tenants, and then the rest. Returns why it stopped, if it did. */
export async function advance(client: Arreio, parts: Part[], to: { name: string; version: number }, pace: Pace) {
  const move = async (part: Part) => {
    part.move = await client.tenants.rebase(part.tenant, to).catch((error) => {
      Object.assign(part, { status: "failed", problems: problemsOf(error) });
      throw new Error(`${part.tenant} could not be moved.`);
    });
    part.status = part.move.version === part.move.before.version ? "unchanged" : "moved";
  };
  // A tenant that it changes nothing for would show nothing by going first.
  const ordered = parts.toSorted((a, b) => Number(!a.changed?.length) - Number(!b.changed?.length));
  const [few, rest] = [ordered.slice(0, pace.first), ordered.slice(pace.first)];
  try {
    const since = new Date().toISOString();
    await withProgress(few, move, 0, parts.length);
    if (pace.watch) await watch(client, few, since, pace.watch);
    if (rest.length > 0 && process.stdin.isTTY && !pace.yes) {
      const answer = await ask(
        `Moved ${few.map(({ tenant }) => tenant).join(", ")}. Go on to ${rest.length} more? [y/N] `,
      );
      if (!/^y(es)?$/i.test(answer)) return "You did not go on.";
    }
    await withProgress(rest, move, few.length, parts.length);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** Each tenant goes back to the version that it came from, with whatever it has edited since. */
export async function retreat(client: Arreio, parts: Part[]): Promise<void> {
  const goBack = async (tenant: string, { version, before }: Rebased) => {
    // Not by its number, which for an imported tenant is another installation's.
    if (before.base) return client.tenants.rebase(tenant, { name: before.base.name, asOf: before.version });
    // It came from no base. If it has edited its config since, that is refused and not overwritten.
    const { config } = client.in(tenant);
    return config.apply(before.version > 0 ? (await config.version(before.version)).config : {}, {
      ifVersion: version,
    });
  };
  const moved = parts.filter(({ status }) => status === "moved");
  await withProgress(moved, (part) => noteRetreat(part, goBack(part.tenant, part.move as Rebased)));
}

/** Moves whoever else is on a version that was taken back, such as a tenant that was created meanwhile. */
export async function evacuate(client: Arreio, parts: Part[], from: number, to: { name: string; version: number }) {
  for await (const { id, base } of client.tenants.list({ base: to.name })) {
    if (base?.version !== from) continue;
    const part = parts.find(({ tenant }) => tenant === id) ?? { tenant: id, status: "moved" };
    if (!parts.includes(part)) parts.push(part);
    await noteRetreat(part, client.tenants.rebase(id, to));
  }
}

function noteRetreat(part: Part, going: Promise<unknown>): Promise<unknown> {
  return going.then(
    () => Object.assign(part, { status: "rolled_back", problems: undefined }),
    (error) => Object.assign(part, { status: "stuck", problems: problemsOf(error) }),
  );
}

/** Throws as soon as one of these tenants has a run that began since and has failed. */
async function watch(client: Arreio, parts: Part[], since: string, ms: number): Promise<void> {
  const polls = Array.from({ length: Math.ceil(ms / WATCH_POLL_MS) });
  await withProgress(polls, async () => {
    await sleep(ms / polls.length);
    for (const { tenant } of parts) {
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
