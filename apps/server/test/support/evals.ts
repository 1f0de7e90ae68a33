import { Arreio } from "@arreio/client";

/** Runs an eval to its end, and gives its report with its trials. */
export async function evaluate(world, { admin }, body) {
  const { evals } = new Arreio({ url: world.url, key: admin.key });
  const report = await evals.finish((await evals.create(body)).id);
  return { ...report, trials: (await evals.trials(report.id, { limit: 500 })).data };
}

export function caseOf(say, expect, rest = {}) {
  return { name: say, agent: "support", say, expect, ...rest };
}
