import type { Judgement, Replay } from "@arreio/client";
import type { Outline } from "../outline.ts";
import { approvers, clipped, count, quoted, time } from "../words.ts";

export type Findings = Omit<Replay, "sessionsLeft" | "nextCursor">;
type Change = Replay["changes"][number];

const MAX_EXAMPLES = 5;
const MAX_CHARS = 100;
/** What would be let through comes first. */
const HEADINGS = {
  allowed: "Would now be allowed",
  approval: "Would now be sent for approval",
  denied: "Would now be denied",
  unknown: "Would need facts that were not recorded",
};

export function summaryOf(findings: Findings, isJudged: boolean): Outline[] {
  const { runs, requests, mismatches, calls, changes } = findings;
  const unmatched = groups(
    mismatches,
    ({ problem }) => problem,
    ({ runId, step, at }) => `${runId}  ${time(at)}  step ${step}`,
  );
  const changed = Object.entries(HEADINGS).flatMap(([verdict, heading]): Outline[] => {
    const some = changes.filter(({ after }) => after.verdict === verdict);
    return some.length > 0 ? ["", { line: `${heading}: ${some.length}`, under: groups(some, kindOf, exampleOf) }] : [];
  });
  return [
    {
      line: `Rebuilt ${count(requests, "request")} of ${count(runs, "run")}: ${requests - mismatches.length} matched, ${mismatches.length} did not.`,
      under: unmatched,
    },
    isJudged && `Judged ${count(calls, "call")} again: ${changes.length || "none"} would change.`,
    ...changed,
  ];
}

function kindOf({ tool, before, after }: Change): string {
  return `${clipped(tool, MAX_CHARS)}: was ${inWords(before)}, now ${inWords(after)}`;
}

function inWords({ verdict, rule, by = [] }: Judgement): string {
  return verdict === "approval" ? `asked of ${approvers(by)}` : `${verdict} (${rule})`;
}

function exampleOf({ runId, at, user, input }: Change): string {
  return `${runId}  ${time(at)}  ${user}  ${quoted(input, MAX_CHARS)}`;
}

/** The largest first, each with a few examples. */
function groups<Item>(items: Item[], titleOf: (item: Item) => string, lineOf: (item: Item) => string): Outline[] {
  const byTitle = new Map(items.map((item) => [titleOf(item), [] as Item[]]));
  for (const item of items) byTitle.get(titleOf(item))?.push(item);
  return [...byTitle]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([title, some]) => ({
      line: `${some.length} × ${title}`,
      under: [
        ...some.slice(0, MAX_EXAMPLES).map(lineOf),
        some.length > MAX_EXAMPLES && `and ${some.length - MAX_EXAMPLES} more, which --json lists`,
      ],
    }));
}
