import type { newRun } from "@arreio/contract";
import { type Attachment, mayUseAgent, type Tier, tierProblem } from "@arreio/core";
import {
  type Accepted,
  forbidden,
  invalidField,
  parsePlaced,
  type Receipt,
  Refusal,
  type SessionRef,
} from "@arreio/runtime";
import type { SessionOwner } from "@arreio/store";
import { v7 } from "uuid";
import type { z } from "zod";
import { RateLimited } from "../../live/rate-limited.ts";
import type { Services } from "../../services.ts";
import { files } from "../../sources.ts";
import { sealCredentials } from "../../tenants/credentials.ts";
import { type Caller, givenBy } from "../access.ts";
import type { Once } from "../idempotency.ts";
import { owned, ownedRun, runsAbove } from "../owned.ts";

export interface Started extends Accepted {
  session: SessionRef;
  /** An earlier request under the same key started it. */
  isRepeat: boolean;
}

/** Every message of a user comes through here, by whichever protocol it was sent. */
export async function sendMessage(
  services: Services,
  caller: Caller,
  sessionId: string,
  { input: text, attachments: fileIds, context, credentials, tier, whenBusy, background }: z.output<typeof newRun>,
  once: Once,
): Promise<Started> {
  const { store, runtime } = services;
  const owner = owned(caller, await store.sessions.owner(caller.tenant, sessionId), "session");
  const { id, agent, user } = owner;
  requireOwnVoice(caller, user);
  const session = { tenant: caller.tenant, id };

  return start(session, once, async (receipt) => {
    const attachments = fileIds?.length ? await files.find(caller.tenant, user, fileIds) : undefined;
    const refusal =
      (await refuseAgent(services, caller, owner, tier)) ??
      refuseFiles(fileIds, attachments) ??
      (await refuseRate(services, caller, user));
    if (refusal) return refuse(services, caller, refusal, receipt);
    if (!caller.user) await store.admin(caller.tenant, caller.actor).note("session.speak", id);
    const input = { runId: v7(), agent, user, text, attachments, tier, whenBusy, traceparent: caller.traceparent };
    const given = { ...givenBy(caller, context), credentials: sealCredentials(caller.tenant, credentials) };
    return runtime.accept(session, { ...input, ...given }, { background, receipt });
  });
}

/** What a repeat must match. It may bring fresher credentials, and no hash of one is kept. */
export function withoutCredentials(message: object): object {
  return { ...message, credentials: undefined };
}

export async function undoRun(
  services: Services,
  caller: Caller,
  runId: string,
  background: boolean,
  once: Once,
): Promise<Started> {
  const row = await ownedRun(services, caller, runId);
  const { sessionId, firstSeq, user } = row;
  // The runs above a child build on what it did.
  if ([row, ...(await runsAbove(services, caller, row))].some(({ status }) => status !== "ended")) {
    const detail = "A run can be undone once it has ended, as have any above it. Cancel it first.";
    throw new Refusal(409, "run_not_ended", detail);
  }
  const session = { tenant: caller.tenant, id: sessionId };

  return start(session, once, async (receipt) => {
    const refusal = await refuseRate(services, caller, user);
    if (refusal) return refuse(services, caller, refusal, receipt);
    const undone = { runId: row.id, firstSeq, by: caller.actor, traceparent: caller.traceparent };
    const placed = await services.runtime.undo(session, undone, { background, receipt });
    if (placed) return placed;
    throw new Refusal(409, "nothing_to_undo", "This run made no call that is known to have happened and has an undo.");
  });
}

export function requireOwnVoice(caller: Caller, user: string): void {
  if ((caller.user?.id ?? user) !== user)
    throw forbidden("An admin can read another user's session, but not speak in it.");
}

async function start(
  session: SessionRef,
  once: Once,
  accept: (receipt: Receipt | undefined) => Promise<Accepted>,
): Promise<Started> {
  let accepted: Accepted | undefined;
  const first = await once("", async (receipt) => {
    accepted = await accept(receipt);
  });
  return { ...(accepted ?? parsePlaced(first)), session, isRepeat: !accepted };
}

/** A retry of a request that was accepted gets its run, whatever has changed since. */
async function refuse({ store }: Services, { tenant }: Caller, refusal: Refusal, receipt?: Receipt): Promise<never> {
  throw receipt ? await store.refuseUnlessRepeated(tenant, receipt, refusal) : refusal;
}

async function refuseAgent({ directory }: Services, { tenant }: Caller, owner: SessionOwner, tier?: Tier) {
  const user = await directory.user(tenant, owner.user);
  const agent = tenant.config.agents.get(owner.agent);
  if (!agent || !mayUseAgent(tenant.config, user, owner.agent))
    return forbidden(`This user may no longer use the agent ${owner.agent}.`);
  const problem = tier && tierProblem(tenant.config, agent, user.roles, tier);
  return problem ? invalidField("tier", problem) : undefined;
}

function refuseFiles(ids: string[] = [], found: Attachment[] = []): Refusal | undefined {
  const known = new Set(found.map(({ id }) => id));
  const missing = ids.findIndex((id) => !known.has(id));
  return missing < 0 ? undefined : new Refusal(404, "not_found", `There is no such file: attachments.${missing}.`);
}

async function refuseRate({ rateLimit }: Services, { tenant }: Caller, user: string): Promise<Refusal | undefined> {
  const waitMs = await rateLimit(tenant, user);
  return waitMs === undefined
    ? undefined
    : new RateLimited(waitMs, "This user has started too many runs in the last minute.");
}
