import type { ConfigChoice, EvalCase, EvalHead, Traffic, Trial } from "@arreio/contract";
import { type PageRequest, pageOf, type TenantTransaction } from "@arreio/runtime";
import type { Marks } from "./report/report.ts";
import type { Scored } from "./scoring/scored.ts";

export type Plan = { labels: string[] } & ({ configs: ConfigChoice[] } | { traffic: Traffic });
export type Planned = { side: number; user: string } & ({ evalCase: EvalCase } | { runId: string });
export type Claimed = { number: number; side: number; runId: string | null; evalCase: EvalCase | null };

/** A trial whose process died is free again after this. */
const CLAIM = "interval '15 minutes'";

const HEADS = `
  select id, name, kind, created_at as "createdAt", counts.*
  from evals, lateral (
    select count(*)::integer as total, count(score)::integer as done, (count(*) filter (where passed))::integer as passed,
      coalesce(bool_or((score ->> 'scripted')::boolean), false) as scripted
    from trials where eval_id = evals.id) counts`;
const ADD_TRIALS = `
  insert into trials (eval_id, number, side, user_id, run_id, eval_case)
  select $1, number, side, user_id, run_id, eval_case::json
  from unnest($2::smallint[], $3::text[], $4::uuid[], $5::text[]) with ordinality as t (side, user_id, run_id, eval_case, number)`;
const CLAIM_TRIAL = `
  update trials set claimed_at = now() where eval_id = $1 and number = (
    select number from trials where eval_id = $1 and score is null and (claimed_at is null or claimed_at < now() - ${CLAIM})
    order by number limit 1 for update skip locked)
  returning number, side, run_id as "runId", eval_case as "evalCase"`;
const SETTLE =
  "update trials set passed = $3, score = $4::text::json, detail = $5::text::json where eval_id = $1 and number = $2";

export function addEval(tx: TenantTransaction, id: string, name: string, plan: Plan, trials: Planned[]): void {
  const values = [id, JSON.stringify(name), "traffic" in plan ? "traffic" : "cases", JSON.stringify(plan)];
  tx.query("insert into evals (id, name, kind, plan) values ($1, $2::text::json, $3, $4::text::json)", values);
  tx.query(ADD_TRIALS, [
    id,
    trials.map(({ side }) => side),
    trials.map(({ user }) => user),
    trials.map((trial) => ("runId" in trial ? trial.runId : null)),
    trials.map((trial) => ("evalCase" in trial ? JSON.stringify(trial.evalCase) : null)),
  ]);
}

/** `rest` is what follows `where`. */
export async function readHeads(tx: TenantTransaction, rest: string, params: unknown[]): Promise<EvalHead[]> {
  const rows = await tx.query<Omit<EvalHead, "createdAt"> & { createdAt: Date }>(`${HEADS} where ${rest}`, params);
  return rows.map((row) => ({ ...row, createdAt: row.createdAt.toISOString() }));
}

export async function readPlan(tx: TenantTransaction, id: string): Promise<Plan | undefined> {
  return (await tx.query<{ plan: Plan }>("select plan from evals where id = $1", [id]))[0]?.plan;
}

/** Trials are numbered case by case, so a case's two are neighbours. */
export function readMarks(tx: TenantTransaction, id: string): Promise<Marks[]> {
  const text =
    "select side, passed, score, (number - 1) / 2 as pair from trials where eval_id = $1 and score is not null";
  return tx.query(text, [id]);
}

export async function readTrials(tx: TenantTransaction, id: string, { limit, after = "0" }: PageRequest) {
  const rows = await tx.query<Pick<Trial, "number" | "side" | "runId" | "passed" | "score"> & { detail: Trial }>(
    `select number, side, run_id as "runId", passed, score, detail from trials
     where eval_id = $1 and number > $2 and score is not null order by number limit $3`,
    [id, after, limit + 1],
  );
  const trials = rows.map(({ detail, ...row }): Trial => ({ ...detail, ...row }));
  return pageOf(trials, { limit }, ({ number }) => number);
}

export async function claimTrial(tx: TenantTransaction, id: string): Promise<Claimed | undefined> {
  return (await tx.query<Claimed>(CLAIM_TRIAL, [id]))[0];
}

export function releaseTrial(tx: TenantTransaction, id: string, { number }: Claimed): Promise<unknown> {
  return tx.query("update trials set claimed_at = null where eval_id = $1 and number = $2", [id, number]);
}

export function settleTrial(tx: TenantTransaction, id: string, number: number, result: Scored & { name: string }) {
  const { passed, score, ...detail } = result;
  return tx.query(SETTLE, [id, number, passed, JSON.stringify(score), JSON.stringify(detail)]);
}
