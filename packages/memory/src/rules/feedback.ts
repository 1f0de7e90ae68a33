import { type Feedback, feedback, newFeedback, page, pageQuery, RATINGS } from "@arreio/contract";
import { name } from "@arreio/core";
import {
  invalidField,
  notFound,
  pageOf,
  pageRequest,
  publicPage,
  route,
  systemClock,
  type TenantAccess,
  type TenantTransaction,
  UUID,
} from "@arreio/runtime";
import { z } from "zod";
import { writerOf } from "../origin.ts";
import { vetted } from "../wording.ts";
import { proposeRule } from "./write.ts";

const id = z.string().regex(UUID);

const GIVE = `
  insert into feedback (id, run_id, session_id, agent, author, rating, comment, rule_id)
  values ($1, $2, $3, $4, $5, $6, $7::text::json, $8)
  on conflict (run_id, author) do update
    set rating = $6, comment = coalesce(excluded.comment, feedback.comment), rule_id = coalesce($8, feedback.rule_id)`;

/** `rest` is what follows `where`. */
export async function selectFeedback(tx: TenantTransaction, rest: string, params: unknown[]): Promise<Feedback[]> {
  const rows = await tx.query<Omit<Feedback, "createdAt"> & { createdAt: Date }>(
    `select id, run_id as "runId", session_id as "sessionId", agent, author as "user", rating, comment,
       rule_id as "ruleId", created_at as "createdAt" from feedback where ${rest}`,
    params,
  );
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
}

const RATED = `
  select run_id as id, min(rating) as rating from feedback where run_id = any($1)
  group by run_id having min(rating) = max(rating)`;

export async function ratings(tenant: TenantAccess, runIds: string[]) {
  const rows = await tenant.transaction((tx) => tx.query<Pick<Feedback, "id" | "rating">>(RATED, [runIds]));
  return new Map(rows.map(({ id, rating }) => [id, rating]));
}

export const feedbackRoutes = [
  route({
    method: "POST",
    path: "/runs/:id/feedback",
    access: "member",
    tag: "rules",
    summary: "Rate a run, and perhaps propose a rule",
    description: "Each user has one feedback on a run. Another request changes it, and keeps what its body leaves out.",
    params: z.object({ id }),
    body: newFeedback,
    status: 201,
    response: feedback,
    async handle({ params, body: { rating, comment, rule }, caller, tenant, once, ownedRun }) {
      const { id: runId, sessionId, agent } = await ownedRun(params.id);
      const wording = rule === undefined ? undefined : vetted(rule, "rule");
      if (wording && !tenant.config.agents.has(agent))
        throw invalidField("rule", `is for the agent "${agent}", which the config no longer has`);
      const writer = { ...writerOf(caller), sessionId, runId };

      async function give(tx: TenantTransaction) {
        // The session first, in the order of an erasure's locks.
        if ((await tx.query("select from sessions where id = $1 for key share", [sessionId])).length === 0)
          throw notFound("run");
        if (caller.user) tx.addUser(caller.user.id);
        const ruleId = wording ? await proposeRule(tx, agent, wording, "feedback", writer) : null;
        const json = comment === undefined ? null : JSON.stringify(comment);
        await tx.query(GIVE, [systemClock.newId(), runId, sessionId, agent, writer.user, rating, json, ruleId]);
      }
      await once(runId, (receipt) => tenant.transaction(give, { receipt, exclusive: wording !== undefined }));

      const [given] = await tenant.transaction((tx) =>
        selectFeedback(tx, "run_id = $1 and author is not distinct from $2", [runId, writer.user]),
      );
      if (!given) throw notFound("run");
      return given;
    },
  }),

  route({
    method: "GET",
    path: "/feedback",
    access: "admin",
    tag: "rules",
    summary: "List feedback, newest first",
    query: pageQuery.extend({ agent: name.optional(), rating: z.enum(RATINGS).optional(), runId: id.optional() }),
    response: page(feedback),
    async handle({ query, tenant }) {
      const wanted = pageRequest(query, UUID);
      const where = `($1::text is null or agent = $1) and ($2::text is null or rating = $2)
        and ($3::uuid is null or run_id = $3) and ($4::uuid is null or id < $4) order by id desc limit $5`;
      const filters = [query.agent, query.rating, query.runId, wanted.after].map((value) => value ?? null);
      const rows = await tenant.transaction((tx) => selectFeedback(tx, where, [...filters, wanted.limit + 1]));
      return publicPage(pageOf(rows, wanted, (row) => row.id));
    },
  }),
];
