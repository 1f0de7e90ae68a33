import { everyRow, type PersonalData } from "@arreio/runtime";
import { readReport } from "./report.ts";
import { NONE, OR_ADD } from "./table.ts";

/** All who were erased share their rows, which so tell none of them apart, and the users still add up to the tenant. */
const MERGE = `
  with gone as (delete from usage where scope = 'user' and user_id = $1 returning *)
  insert into usage (scope, period, user_id, agent, model, lane, counts)
  select scope, period, $2, agent, model, lane, counts from gone ${OR_ADD} returning 1`;

export const personalData: PersonalData = {
  exports: {
    usage: (tenant, user) => everyRow((page) => readReport(tenant, { user, groupBy: "day,agent,model" }, page)),
  },
  erase: async (tx, user) => ({ erased: { usage: (await tx.query(MERGE, [user, NONE])).length } }),
};
