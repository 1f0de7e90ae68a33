import { type ErasureReceipt, MAX_TOKEN_TTL } from "@arreio/contract";
import { durationMs } from "@arreio/core";
import { Gone, NotServed, View } from "@arreio/runtime";
import type { RunRow } from "@arreio/store";
import { personalData } from "../capabilities.ts";
import type { Caller } from "../http/access.ts";
import type { Services } from "../services.ts";
import { sweepAt } from "./retention.ts";

/** How long runs get to end in good order. Deleting their sessions stops the rest at their next commit. */
const STOP_WAIT_MS = 5_000;
const MAX_CANCELLED = 500;
const REVOCATION_MS = durationMs(MAX_TOKEN_TTL) + durationMs("1h");

/** Nothing, if there is no such user. If it fails halfway, nothing has been deleted, and it can be asked for again. */
export async function eraseUser(services: Services, caller: Caller, user: string): Promise<ErasureReceipt | undefined> {
  const { store, directory } = services;
  const { tenant, actor } = caller;
  const subjects = directory.subjects(tenant, user);
  await store.erasure.revokeTokens(tenant, subjects, (tx) => sweepAt(tx, Date.now() + REVOCATION_MS));

  const deadline = AbortSignal.timeout(STOP_WAIT_MS);
  // Those that have no driver go first, so that none starts when the one before it ends.
  for (const status of ["queued", "waiting", "running"] as const) {
    const { rows } = await store.runs.list(tenant, { user, status }, {}, { limit: MAX_CANCELLED });
    await Promise.all(rows.map((run) => stop(services, caller, run, deadline)));
  }
  return store.erasure.erase(tenant, { user, subjects, actor }, personalData);
}

async function stop({ runtime, followers }: Services, { tenant, actor }: Caller, run: RunRow, deadline: AbortSignal) {
  const session = { tenant, id: run.sessionId };
  try {
    await runtime.cancel(session, run.id, run.firstSeq, actor);
    if (run.status !== "running") return;
    const view = new View({ seq: run.head, sent: 0 }, { runId: run.id, seesAll: false });
    for await (const _ of followers.follow(session, view, deadline));
  } catch (error) {
    // The operator can erase a user of a suspended tenant, whose runs are not being driven.
    if (!(error instanceof Gone || error instanceof NotServed)) throw error;
  }
}
