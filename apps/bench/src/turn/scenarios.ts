import type { Scenario } from "../lab.ts";
import { figure, type Target } from "../report.ts";
import { compare, type Tally } from "./compare.ts";
import { arreio } from "./contenders.ts";
import { ratios } from "./load.ts";

const median = (samples: number[]) => figure(samples).median;
export const cpuRatio = (ours: Tally, theirs: Tally) => median(ratios(ours.cpuMs, theirs.cpuMs));

export function streamedTargets(ours: Tally, baseline: Tally): Target[] {
  const added = median(ours.addedMs) / median(baseline.addedMs);
  return [
    { name: "CPU as a multiple of the baseline's", measured: cpuRatio(ours, baseline), atMost: 1.5 },
    { name: "added time to first token as a multiple of the baseline's", measured: added, atMost: 1.5 },
    { name: "the number of write commits", measured: median(ours.commits), atMost: 3 },
    { name: "what a turn stores, in kB,", measured: ours.storedKb, atMost: 4 },
  ];
}

export const streamedTurn: Scenario = async (lab, options) => {
  const { report, tallies } = await compare(lab, options, [(...place) => arreio(...place, options)]);
  return { ...report, targets: streamedTargets(tallies[1], tallies[0]) };
};

export const backgroundTurn: Scenario = async (lab, options) =>
  (await compare(lab, options, [(...place) => arreio(...place, { ...options, background: true })])).report;
