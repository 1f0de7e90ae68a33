import type { Arreio, Eval, Trial } from "@arreio/client";
import { connect } from "../connect.ts";
import { exactJson, oneLine, plain, type Reporting, report } from "../output.ts";
import { progressBar } from "../progress.ts";
import { addCase, asYaml, Faults } from "./case-files.ts";
import { describeEval, NAMES } from "./describe.ts";
import { junit } from "./junit.ts";
import { createEval, type EvalOptions } from "./request.ts";

interface Options extends EvalOptions, Reporting {
  fromRun?: string;
  failIfDrops?: true | number;
  concurrency?: number;
  junit?: boolean;
}

/** So that rounding never makes a drop of exactly the allowance look like more. */
const EPSILON = 1e-9;

export async function evaluate(files: string[], options: Options): Promise<void> {
  try {
    const client = connect("the tenant's admin key");
    await (options.fromRun === undefined
      ? run(client, files, options)
      : record(client, options.fromRun, files, options));
  } catch (error) {
    if (!(error instanceof Faults)) throw error;
    for (const line of new Set(error.lines)) console.error(oneLine(line));
    process.exitCode = 1;
  }
}

async function record(client: Arreio, runId: string, [file, ...others]: string[], options: Options): Promise<void> {
  if (others.length > 0) throw new Error("--from-run adds to one file.");
  const made = await client.evals.caseOf(runId);
  if (file === undefined)
    return void console.log(options.json ? exactJson(made, 2) : plain(asYaml({ cases: [made] })).trimEnd());
  await addCase(file, made);
  report(options, made, [
    `Added "${made.name}" to ${file}. It holds that conversation, so read it before you share it.`,
  ]);
}

async function run(client: Arreio, files: string[], options: Options): Promise<void> {
  const { failIfDrops, compare, concurrency } = options;
  if (failIfDrops !== undefined && !compare) throw new Error("--fail-if-drops needs --compare.");
  const { id, total } = await createEval(client, files, options);

  const bar = progressBar();
  const trials: Trial[] = [];
  const stopping = new AbortController();
  bar.show(0, total);
  const result = await client.evals
    .finish(id, {
      concurrency,
      signal: stopping.signal,
      onTrial: ({ trial }) => trial && bar.show(trials.push(trial), total),
    })
    .finally(() => {
      stopping.abort();
      bar.end();
    });
  if (result.done < result.total) throw new Error(`Another client is still running trials of the eval ${id}.`);
  trials.sort((a, b) => a.number - b.number);

  const drops = failIfDrops === undefined ? [] : dropsIn(result, failIfDrops === true ? 0 : failIfDrops);
  if (options.json) console.log(exactJson({ ...result, trials, drops }, 2));
  else console.log(options.junit ? junit(result, trials) : describeEval(result, trials).join("\n"));
  for (const drop of drops) console.error(`arreio: ${drop}`);
  const hasFailed = result.kind === "cases" && !compare && result.passed < result.total;
  if (hasFailed || drops.length > 0) process.exitCode = 1;
}

/** By what was seen, whatever the sample can support: a case that held and now fails is a reason to look. */
function dropsIn({ comparison, passed }: Eval, allowedPoints: number): string[] {
  const deltas = comparison?.deltas ?? [];
  if (!deltas.some(({ metric }) => metric === "passRate")) return ["A side has no trial with a verdict."];
  // As when the model is down: nothing can drop, and nothing has been shown.
  if (passed === 0) return ["No trial passed on either side."];
  return deltas
    .filter(
      ({ metric, delta }) =>
        (metric === "passRate" || metric === "precision") && -delta * 100 > allowedPoints + EPSILON,
    )
    .map(({ metric, delta }) => `The ${NAMES[metric].toLowerCase()} dropped by ${(-delta * 100).toFixed(1)} points.`);
}
