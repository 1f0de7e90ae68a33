import type { ApprovalKind, ApprovalStatus } from "@arreio/core";
import {
  AlreadySettled,
  type Page,
  type PageRequest,
  pageOf,
  type Receipt,
  type TenantRef,
  type TenantTransaction,
} from "@arreio/runtime";
import { and, desc, eq, lt, sql } from "drizzle-orm";
import { proposals } from "../database/tables.ts";
import type { Changes } from "./changes.ts";

export type ProposalRow = typeof proposals.$inferSelect;

export interface ProposalFilter {
  id?: string;
  status?: ApprovalStatus;
  kind?: ApprovalKind;
  sessionId?: string;
  user?: string;
}

/** The part of the inbox that belongs to no journal. */
export class Proposals {
  readonly #changes: Changes;

  constructor(changes: Changes) {
    this.#changes = changes;
  }

  async find(tenant: TenantRef, id: string): Promise<ProposalRow | undefined> {
    return (await this.list(tenant, { id }, { limit: 1 })).rows[0];
  }

  /** Newest first. */
  async list(tenant: TenantRef, filter: ProposalFilter, page: PageRequest): Promise<Page<ProposalRow>> {
    const where = and(
      ...(["id", "status", "kind", "sessionId", "user"] as const).map((key) =>
        filter[key] ? sql`${proposals[key]} = ${filter[key]}` : undefined,
      ),
      page.after === undefined ? undefined : lt(proposals.id, page.after),
    );
    const rows = await this.#changes.make(tenant, (_, { orm }) =>
      orm
        .select()
        .from(proposals)
        .where(where)
        .orderBy(desc(proposals.id))
        .limit(page.limit + 1)
        .execute(),
    );
    return pageOf(rows, page, ({ id }) => id);
  }

  /** The first decision wins, and commits with what `carryOut` does. Any other throws `AlreadySettled`. */
  decide(
    tenant: TenantRef,
    { id, approved, actor, reason }: { id: string; approved: boolean; actor: string; reason?: string },
    carryOut: (tx: TenantTransaction, proposal: ProposalRow) => Promise<void>,
    receipt?: Receipt,
  ): Promise<void> {
    const status = approved ? "approved" : "rejected";
    return this.#changes.make(
      tenant,
      async (change, { orm }) => {
        const [row] = await orm
          .update(proposals)
          .set({ status, decidedAt: sql`now()`, decidedBy: actor, reason })
          .where(and(eq(proposals.id, id), eq(proposals.status, "pending")))
          .returning();
        if (!row) throw new AlreadySettled();
        change.audit(actor, `${row.kind}.${approved ? "approve" : "reject"}`, row.subjectId, { approvalId: id });
        await carryOut(change, row);
      },
      { exclusive: true, receipt },
    );
  }
}
