import type { Delta, Eval, EvalSide, Interval, Metric, Trial } from "@arreio/client";
import { oneLine } from "../output.ts";
import { table } from "../table.ts";

const SCRIPTED = "Scripted: a stand-in took the place of a model, so these results say nothing of quality.";
/** Of traffic. All of them are in --json. */
const MAX_LISTED_RUNS = 20;

export const NAMES: Record<Metric, string> = {
  passRate: "Pass rate",
  precision: "Retrieval precision",
  retrievalScore: "Retrieval score",
  costUsd: "Cost",
  tokens: "Tokens",
  latencyMs: "Latency",
};

const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
const FORMATS: Record<Metric, (value: number) => string> = {
  passRate: percent,
  precision: percent,
  retrievalScore: (score) => score.toFixed(3),
  costUsd: (usd) => `$${usd.toFixed(5)}`,
  tokens: (tokens) => tokens.toFixed(0),
  latencyMs: (ms) => `${ms.toFixed(0)} ms`,
};

export function describeEval(result: Eval, trials: Trial[]): string[] {
  const { sides, comparison } = result;
  const blocks = [
    result.kind === "cases" ? caseTable(sides, trials) : [],
    failures(result, trials),
    sides.flatMap((side) => summary(side, !comparison)),
    comparison ? [...deltaTable(sides, comparison.deltas), "", conclusion(sides, comparison)] : [],
    [...(result.scripted ? [SCRIPTED] : []), `Stored as the eval ${result.id}.`],
  ];
  return blocks.filter(({ length }) => length > 0).flatMap((lines, index) => (index === 0 ? lines : ["", ...lines]));
}

function caseTable(sides: EvalSide[], trials: Trial[]): string[] {
  const metrics = (["precision", "costUsd", "tokens", "latencyMs"] as const).filter((metric) =>
    trials.some(({ score }) => score[metric] !== null),
  );
  const rows = trials
    .filter(({ side }) => side === 0)
    .map(({ name }) => {
      const own = trials.filter((trial) => trial.name === name).sort((a, b) => a.side - b.side);
      const cell = (metric: (typeof metrics)[number]) =>
        own.map(({ score }) => shown(metric, score[metric])).join(" → ");
      return [name, ...own.map(({ passed }) => (passed ? "pass" : "FAIL")), ...metrics.map(cell)];
    });
  return table([["Case", ...sides.map(({ label }) => label), ...metrics.map((metric) => NAMES[metric])], ...rows]);
}

function failures({ sides, kind }: Eval, trials: Trial[]): string[] {
  const noted = trials.filter(({ passed, notes }) => !passed || (kind === "cases" && notes.length > 0));
  const listed = kind === "cases" ? noted : noted.slice(0, MAX_LISTED_RUNS);
  const lines = listed.flatMap(({ name, side, failures, notes }) => [
    oneLine(sides.length > 1 ? `${name}, under ${sides[side]?.label}` : name),
    ...[...failures, ...notes.map((note) => `note: ${note}`)].map((line) => `  ${oneLine(line)}`),
  ]);
  return listed.length < noted.length
    ? [...lines, `And ${noted.length - listed.length} more, which --json lists.`]
    : lines;
}

function summary({ label, n, passed, passInterval, means, judge }: EvalSide, withMeans: boolean): string[] {
  const lines = [oneLine(`${label}: ${outOf(passed, n, "passed", passInterval)}`)];
  const known = (Object.keys(NAMES) as Metric[]).filter((metric) => metric !== "passRate" && means[metric] !== null);
  if (withMeans)
    lines.push(
      `  On average: ${known.map((metric) => `${NAMES[metric].toLowerCase()} ${shown(metric, means[metric])}`).join(", ")}.`,
    );
  if (!judge) return lines;
  const agreement =
    judge.rated === 0
      ? "People rated none of these runs, so nothing shows that the judge can be trusted."
      : `With people's feedback, ${outOf(judge.agreed, judge.rated, "agree", judge.agreementInterval)} Kappa: ${judge.kappa?.toFixed(2) ?? "undefined"}.`;
  return [
    ...lines,
    `  The judge passed ${judge.passed} of ${judge.n}, for ${shown("costUsd", judge.costUsd)}. ${agreement}`,
  ];
}

function outOf(hits: number, n: number, verb: string, interval: Interval | null): string {
  const spread = interval
    ? ` (${percent(hits / n)}; 95% interval ${percent(interval.low)} to ${percent(interval.high)})`
    : "";
  return `${hits} of ${n} ${verb}${spread}.`;
}

function deltaTable(sides: EvalSide[], deltas: Delta[]): string[] {
  const rows = deltas.map(({ metric, n, means, delta, interval, better }) => {
    const change = (value: number) => `${value < 0 ? "-" : "+"}${FORMATS[metric](Math.abs(value)).replace("%", " pt")}`;
    return [
      NAMES[metric],
      ...means.map(FORMATS[metric]),
      change(delta),
      interval ? `${change(interval.low)} to ${change(interval.high)}` : "-",
      [...new Set(n)].join(", "),
      sides[better ?? -1]?.label ?? "-",
    ];
  });
  return table([["Mean", ...sides.map(({ label }) => label), "Change", "95% interval", "n", "Better"], ...rows]);
}

function conclusion(sides: EvalSide[], { winner }: NonNullable<Eval["comparison"]>): string {
  if (winner === null) return "No winner: this sample does not show that either side passes more often.";
  return oneLine(`${sides[winner]?.label} passes more often.`);
}

function shown(metric: Metric, value: number | null): string {
  return value === null ? "-" : FORMATS[metric](value);
}
