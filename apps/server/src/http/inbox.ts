import type { Approval } from "@arreio/contract";
import { ADMIN_ROLE, decidesAs } from "@arreio/core";
import {
  notFound,
  type Page,
  type PageRequest,
  pageOf,
  type Receipt,
  type Ruling,
  type Runtime,
  redact,
} from "@arreio/runtime";
import type { ApprovalRow, ProposalRow, Store } from "@arreio/store";
import { capabilities } from "../capabilities.ts";
import { type Caller, deciderOf, maySee } from "./access.ts";

type Services = { store: Store; runtime: Runtime };
type Filter = Partial<Pick<Approval, "status" | "kind" | "sessionId">>;

/** All that waits for a person, as one list: approvals of calls, which are in journals, and proposals, which are not. */
export class Inbox {
  readonly #services: Services;

  constructor(services: Services) {
    this.#services = services;
  }

  /** What the caller may decide, newest first. Ids of both kinds sort by time. */
  async list(caller: Caller, filter: Filter, page: PageRequest): Promise<Page<Approval>> {
    const { store } = this.#services;
    const { tenant, agent, isAdmin } = caller;
    const oneMore = { ...page, limit: page.limit + 1 };
    const calls = await store.approvals.list(tenant, { ...filter, decider: deciderOf(caller), agent }, oneMore);
    const proposals = isAdmin ? (await store.proposals.list(tenant, filter, oneMore)).rows : [];
    const all = [...calls.rows.map((row) => present(row, caller)), ...proposals.map(presentProposal)];
    return pageOf(
      all.sort((a, b) => (a.id < b.id ? 1 : -1)),
      page,
      ({ id }) => id,
    );
  }

  /** Besides those who may decide it, its own user and admins know that it exists. */
  async find(caller: Caller, id: string): Promise<{ approval: Approval; mayDecide: boolean }> {
    const { store } = this.#services;
    const { tenant, agent, isAdmin, user } = caller;
    const row = await store.approvals.find(tenant, { id, agent });
    if (row) {
      const mayDecide = decidesAs(row.request, deciderOf(caller)).length > 0;
      if (mayDecide || maySee(caller, { user: row.request.user, agent: row.agent }))
        return { approval: present(row, caller), mayDecide };
    }
    const proposal = await store.proposals.find(tenant, id);
    if (!proposal || !(isAdmin || proposal.user === user?.id)) throw notFound("approval");
    return { approval: presentProposal(proposal), mayDecide: isAdmin };
  }

  decide(
    caller: Caller,
    { id, callId, sessionId = "" }: Approval,
    { yes, reason, result }: Pick<Ruling, "yes" | "reason" | "result">,
    receipt: Receipt | undefined,
  ): Promise<void> {
    const { store, runtime } = this.#services;
    const { tenant, actor } = caller;
    if (callId) {
      const told = result === undefined ? undefined : redact(tenant.secrets, result);
      const ruling = { approvalId: id, yes, decider: deciderOf(caller), actor, reason, result: told };
      return runtime.decide({ tenant, id: sessionId }, ruling, receipt);
    }
    return store.proposals.decide(
      tenant,
      { id, approved: yes, actor, reason },
      async (tx, { kind, subjectId }) => {
        for (const { proposals } of capabilities)
          await proposals?.[kind]?.(tx, subjectId, { approvalId: id, approved: yes });
      },
      receipt,
    );
  }
}

function present({ id, sessionId, status, request, decision }: ApprovalRow, caller: Caller): Approval {
  const { kind, runId, callId, user, tool, input, summary, by } = request;
  const time = (ms: number | undefined) => (ms === undefined ? null : new Date(ms).toISOString());
  return {
    ...{ id, kind, status, sessionId, runId, callId, user, tool, input, summary, by },
    lookup: caller.isAdmin || caller.user?.id !== user ? request.lookup : undefined,
    afterUnknown: request.afterUnknown ?? false,
    afterUntrusted: request.afterUntrusted ?? false,
    createdAt: new Date(request.at).toISOString(),
    expiresAt: time(request.expiresAt),
    decidedAt: time(decision?.at),
    decidedBy: decision?.by ?? null,
    reason: decision?.reason ?? null,
  };
}

export function presentProposal(row: ProposalRow): Approval {
  const { id, kind, status, input, summary, decidedBy, reason } = row;
  return {
    ...{ id, kind, status, input, summary, decidedBy, reason },
    sessionId: row.sessionId ?? undefined,
    runId: row.runId ?? undefined,
    user: row.user ?? undefined,
    by: [ADMIN_ROLE],
    afterUnknown: false,
    afterUntrusted: false,
    createdAt: row.createdAt.toISOString(),
    expiresAt: null,
    decidedAt: row.decidedAt?.toISOString() ?? null,
  };
}
