import type { Expectations, Trial } from "@arreio/contract";
import { failuresOf } from "../checks.ts";
import { documentsOf, type Observed, sum, totalCost } from "../observe.ts";
import { mean } from "../report/statistics.ts";

export type Scored = Pick<Trial, "passed" | "failures" | "notes" | "score" | "turns">;

export interface Played {
  say: string;
  expect: Expectations | undefined;
  seen: Observed;
}

export function scored(turns: Played[], { isNumbered = false } = {}): Scored {
  const failures = turns.flatMap(({ seen, expect }, index) =>
    [...failuresOf(seen, expect)].map((failure) => (isNumbered ? `turn ${index + 1}, ${failure}` : failure)),
  );
  const seen = turns.map((turn) => turn.seen);
  const searches = seen.flatMap(({ calls }) => calls.flatMap(({ retrieved }) => (retrieved ? [retrieved] : [])));
  return {
    passed: failures.length === 0,
    failures,
    notes: [],
    score: {
      precision: mean(
        turns.flatMap(({ seen, expect }) => (expect?.documents ? precision(seen, expect.documents) : [])),
      ),
      retrievalScore: mean(searches.map(([best]) => best?.score ?? 0)),
      costUsd: totalCost(seen.map(({ costUsd }) => costUsd)),
      tokens: sum(seen.map(({ tokens }) => tokens)),
      latencyMs: sum(seen.map(({ latencyMs }) => latencyMs)),
      scripted: seen.some(({ scripted }) => scripted),
    },
    turns: turns.map(({ say, seen: { text, stopReason, calls } }) => ({
      say,
      text,
      stopReason,
      calls: calls.map(({ tool, input, verdict, rule, status }) => ({ tool, input, verdict, rule, status })),
    })),
  };
}

function precision(seen: Observed, relevant: string[]): number {
  return mean(documentsOf(seen).map((document) => Number(relevant.includes(document)))) ?? 0;
}
