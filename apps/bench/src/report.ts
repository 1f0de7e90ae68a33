import type { ProfileSummary } from "./measure/profile.ts";

/** The median of some samples, and their spread. */
export interface Figure {
  median: number;
  min: number;
  max: number;
}

export type Target = { name: string; measured: number } & ({ atMost: number } | { atLeast: number });

export interface Report {
  title: string;
  /** By what was measured, and then by contender. */
  figures: Record<string, Record<string, Figure>>;
  targets: Target[];
  profile?: ProfileSummary;
}

export function figure(samples: number[]): Figure {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (index: number) => sorted.at(index) ?? Number.NaN;
  const middle = (sorted.length - 1) / 2;
  return { median: (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2, min: at(0), max: at(-1) };
}

/** The lowest sample that `share` of the samples do not exceed. */
export function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1] ?? Number.NaN;
}

export function sum(samples: number[]): number {
  return samples.reduce((total, sample) => total + sample, 0);
}

export function missed(target: Target): boolean {
  return !("atMost" in target ? target.measured <= target.atMost : target.measured >= target.atLeast);
}

export function present({ title, figures, targets, profile }: Report): string {
  const columns = [...new Set(Object.values(figures).flatMap(Object.keys))];
  const rows = Object.entries(figures).map(([name, row]) => [name, ...columns.map((column) => cell(row[column]))]);
  const verdicts = targets.map(verdict);
  const hasSpread = Object.values(figures).some((row) => Object.values(row).some(({ min, max }) => min !== max));
  const parts = [
    title,
    table([[hasSpread ? "Median (lowest to highest)" : "", ...columns], ...rows]),
    verdicts.join("\n"),
  ];
  if (profile) {
    const shares = (heading: string, list: [string, number][]) =>
      table([[heading, "%"], ...list.map(([name, share]) => [name, (share * 100).toFixed(1)])]);
    parts.push(
      `Wrote ${profile.file}. The figures above include the profiler's own cost.`,
      shares("Own time, by package", profile.packages),
      shares("Own time, by function", profile.functions),
    );
  }
  return parts.filter(Boolean).join("\n\n");
}

function verdict(target: Target): string {
  const bound = "atMost" in target ? `at most ${round(target.atMost)}` : `at least ${target.atLeast}`;
  return `${missed(target) ? "MISSED" : "Met"}: ${target.name} is ${round(target.measured)}, ${bound}`;
}

function round(value: number): number {
  return Number(value.toPrecision(3));
}

function cell(value: Figure | undefined): string {
  if (!value) return "";
  const { median, min, max } = value;
  return round(min) === round(max) ? `${round(median)}` : `${round(median)} (${round(min)} to ${round(max)})`;
}

/** In Markdown, for pasting into the docs. */
export function table([head = [], ...body]: string[][]): string {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]) => `| ${widths.map((width, column) => (row[column] ?? "").padEnd(width)).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}
