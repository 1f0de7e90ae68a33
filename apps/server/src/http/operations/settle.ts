import type { callResult, decision } from "@arreio/contract";
import { type ApprovalKind, digest } from "@arreio/core";
import { awaitedCall, forbidden, invalidField, Refusal, redact } from "@arreio/runtime";
import type { RunRow } from "@arreio/store";
import { v7 } from "uuid";
import type { z } from "zod";
import type { Services } from "../../services.ts";
import type { Caller } from "../access.ts";
import { type Once, oncePer } from "../idempotency.ts";
import { Inbox } from "../inbox.ts";
import { ownedRun, runsAbove } from "../owned.ts";
import { requireOwnVoice } from "./start.ts";

type Decision = z.output<typeof decision>;

/** Returns the run as it stood before. One that has ended stays as it is. */
export async function cancelRun(services: Services, caller: Caller, runId: string): Promise<RunRow> {
  const row = await ownedRun(services, caller, runId);
  if (row.status === "ended") return row;
  const family = [row, ...(await runsAbove(services, caller, row))];
  if (family.some(({ kind }) => kind === "undo") && !caller.isAdmin)
    throw forbidden("Only an admin can cancel an undo.");
  await services.runtime.cancel({ tenant: caller.tenant, id: row.sessionId }, row.id, row.firstSeq, caller.actor);
  return row;
}

export async function decideApproval(services: Services, caller: Caller, id: string, body: Decision, once: Once) {
  const inbox = new Inbox(services);
  const { approval, mayDecide } = await inbox.find(caller, id);
  if (!mayDecide) {
    throw forbidden(
      approval.callId
        ? "Nobody decides an approval of their own run, unless it is asked of the requester."
        : "This needs an admin.",
    );
  }
  const verdict = { yes: verdictOf(approval.kind, body), reason: body.reason, result: body.result };
  await once(approval.id, (receipt) => inbox.decide(caller, approval, verdict, receipt));
}

export class AlreadyClaimed extends Refusal {
  constructor() {
    super(409, "already_claimed", "Another client is making this call.");
  }
}

/** Lets one client make a call that has an effect, and no reload or second tab. A retry gives the same `claimant`. */
export async function claimCall(services: Services, caller: Caller, runId: string, callId: string, claimant = v7()) {
  const { tenant } = caller;
  const { sessionId, user } = await ownedRun(services, caller, runId);
  requireOwnVoice(caller, user);
  const { call } = awaitedCall(await services.runtime.host.read({ tenant, id: sessionId }), callId);
  if (call.started?.effect === "read") return;
  const once = oncePer(undefined, ["claim"], callId, () => null);
  const holder = await once(digest(claimant), (receipt) => tenant.transaction(async () => {}, { receipt }));
  if (holder !== digest(claimant)) throw new AlreadyClaimed();
}

/** The call may be of the run `runId` or of a child, whose waits that run shows. */
export async function reportResult(
  services: Services,
  caller: Caller,
  runId: string,
  { callId, result = null, error }: z.output<typeof callResult>,
  once: Once,
): Promise<void> {
  const { tenant } = caller;
  const { sessionId, user } = await ownedRun(services, caller, runId);
  requireOwnVoice(caller, user);
  const outcome = { status: error ? "error" : "ok", result: redact(tenant.secrets, error ?? result) } as const;
  await once(callId, (receipt) => services.runtime.report({ tenant, id: sessionId }, callId, outcome, receipt));
  if (!caller.user) await services.store.admin(tenant, caller.actor).note("session.speak", sessionId);
}

function verdictOf(kind: ApprovalKind, body: Decision): boolean {
  const [field, other] = kind === "outcome" ? (["happened", "approved"] as const) : (["approved", "happened"] as const);
  const verdict = body[field];
  if (verdict === undefined) throw invalidField(field, `is required for an approval of the kind ${kind}`);
  if (body[other] !== undefined) throw invalidField(other, `is not for an approval of the kind ${kind}`);
  if (body.result !== undefined && !body.happened) throw invalidField("result", "is only for a call that happened");
  return verdict;
}
