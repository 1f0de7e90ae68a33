import type { PersonalData } from "@arreio/runtime";

const ROWS_PER_READ = 50;
const OWN = `
  select eval_id as "evalId", number, run_id as "runId", eval_case as "case", passed, detail from trials
  where user_id = $1 order by eval_id, number limit $2 offset $3`;
const EXPIRE = "delete from evals where id in (select id from evals where created_at < $1 limit $2) returning id";

/** A trial holds a conversation, so it goes with the user that it names, and lasts as long as a session does. */
export const personalData: PersonalData = {
  exports: {
    async *trials(tenant, user) {
      for (let offset = 0, more = true; more; offset += ROWS_PER_READ) {
        const rows = await tenant.transaction((tx) => tx.query<object>(OWN, [user, ROWS_PER_READ, offset]));
        yield* rows;
        more = rows.length === ROWS_PER_READ;
      }
    },
  },
  async erase(tx, user) {
    return {
      erased: { trials: (await tx.query("delete from trials where user_id = $1 returning number", [user])).length },
    };
  },
  expire: async (tx, { sessions }, limit) =>
    sessions ? (await tx.query(EXPIRE, [sessions.toISOString(), limit])).length : 0,
};
