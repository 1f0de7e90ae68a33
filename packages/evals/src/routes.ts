import {
  advanced,
  type Eval,
  type EvalCase,
  evalCase,
  evalHead,
  evalReport,
  newEval,
  page,
  pageQuery,
  trial,
} from "@arreio/contract";
import {
  NUMBER,
  notFound,
  pageOf,
  pageRequest,
  publicPage,
  Refusal,
  type RouteRequest,
  route,
  systemClock,
  type TenantAccess,
  UUID,
} from "@arreio/runtime";
import { z } from "zod";
import { planEval } from "./plan.ts";
import { caseOf } from "./record.ts";
import { reportOf } from "./report/report.ts";
import { scoreCase } from "./scoring/case.ts";
import { scoreRun } from "./scoring/run.ts";
import * as table from "./table.ts";

const about = { access: "admin", tag: "evals" } as const;
const params = z.object({ id: z.string().regex(UUID) });

async function readEval(tenant: TenantAccess, id: string): Promise<Eval> {
  const [[head], plan, marks] = await tenant.transaction((tx) =>
    Promise.all([table.readHeads(tx, "id = $1", [id]), table.readPlan(tx, id), table.readMarks(tx, id)]),
  );
  if (!head || !plan) throw notFound("eval");
  return { ...head, ...reportOf(plan.labels, marks, "configs" in plan) };
}

async function score(request: RouteRequest<unknown, unknown, unknown>, plan: table.Plan, claimed: table.Claimed) {
  const { tenant, signal } = request;
  const past = request.past();
  if ("traffic" in plan) {
    const name = claimed.runId as string;
    const stage = request.stage(tenant.config);
    const scoring = () => scoreRun({ past, stage, signal }, name, plan.traffic);
    return { name, ...(await (plan.traffic.judge ? stage.metered(scoring, plan.traffic.judge.model) : scoring())) };
  }
  const given = claimed.evalCase as EvalCase;
  const stage = request.stage(await past.config(plan.configs[claimed.side] ?? 0));
  return { name: given.name, ...(await stage.metered(() => scoreCase(stage, given, signal))) };
}

export const evalRoutes = [
  route({
    ...about,
    method: "POST",
    path: "/evals",
    summary: "Plan an eval of cases or of recorded traffic",
    description: "Nothing runs until it is advanced.",
    body: newEval,
    status: 201,
    response: evalReport,
    async handle({ body, tenant, caller, once, past }) {
      const [plan, trials] = await planEval(past(), tenant.config, body);
      const newId = systemClock.newId();
      const id = await once(newId, (receipt) =>
        tenant.transaction(
          async (tx) => {
            table.addEval(tx, newId, body.name, plan, trials);
            tx.audit(caller.actor, "eval.create", newId, { trials: trials.length });
          },
          { receipt },
        ),
      );
      return readEval(tenant, id);
    },
  }),

  route({
    ...about,
    method: "POST",
    path: "/evals/:id/advance",
    summary: "Run and score an eval's next trial",
    description: "Several of these may be under way at once. One that is hung up on leaves its trial for the next.",
    params,
    response: advanced,
    async handle(request) {
      const { tenant } = request;
      const { id } = request.params;
      const [plan, claimed] = await tenant.transaction((tx) =>
        Promise.all([table.readPlan(tx, id), table.claimTrial(tx, id)]),
      );
      if (!plan) throw notFound("eval");
      const result =
        claimed &&
        (await score(request, plan, claimed).catch(async (error) => {
          await tenant.transaction((tx) => table.releaseTrial(tx, id, claimed));
          throw request.signal.aborted ? new Refusal(408, "bad_request", "The client hung up.") : error;
        }));
      const [head] = await tenant.transaction((tx) => {
        if (claimed && result) table.settleTrial(tx, id, claimed.number, result);
        return table.readHeads(tx, "id = $1", [id]);
      });
      if (!head) throw notFound("eval");
      return { trial: claimed && result ? { ...claimed, ...result } : null, done: head.done, total: head.total };
    },
  }),

  route({
    ...about,
    method: "GET",
    path: "/evals",
    summary: "List evals, newest first",
    query: pageQuery,
    response: page(evalHead),
    async handle({ query, tenant }) {
      const wanted = pageRequest(query, UUID);
      const where = "($1::uuid is null or id < $1) order by id desc limit $2";
      const rows = await tenant.transaction((tx) =>
        table.readHeads(tx, where, [wanted.after ?? null, wanted.limit + 1]),
      );
      return publicPage(pageOf(rows, wanted, ({ id }) => id));
    },
  }),

  route({
    ...about,
    method: "GET",
    path: "/evals/:id",
    summary: "Read an eval's results so far, and its comparison",
    params,
    response: evalReport,
    handle: ({ params, tenant }) => readEval(tenant, params.id),
  }),

  route({
    ...about,
    method: "GET",
    path: "/evals/:id/trials",
    summary: "List an eval's scored trials",
    params,
    query: pageQuery,
    response: page(trial),
    async handle({ params: { id }, query, tenant }) {
      const wanted = pageRequest(query, NUMBER);
      const [[head], trials] = await tenant.transaction((tx) =>
        Promise.all([table.readHeads(tx, "id = $1", [id]), table.readTrials(tx, id, wanted)]),
      );
      if (!head) throw notFound("eval");
      return publicPage(trials);
    },
  }),

  route({
    ...about,
    method: "DELETE",
    path: "/evals/:id",
    summary: "Delete an eval",
    params,
    async handle({ params, tenant }) {
      const gone = await tenant.transaction((tx) =>
        tx.query("delete from evals where id = $1 returning id", [params.id]),
      );
      if (gone.length === 0) throw notFound("eval");
    },
  }),

  route({
    ...about,
    method: "GET",
    path: "/runs/:id/case",
    summary: "Make an eval case of a run",
    params,
    response: evalCase,
    async handle({ params, tenant, ...request }) {
      const past = request.past();
      const run = await past.run(params.id);
      if (!run) throw notFound("run");
      return caseOf(past, request.stage(tenant.config).contained, run);
    },
  }),
];
