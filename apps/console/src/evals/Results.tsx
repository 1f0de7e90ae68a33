import type { Eval, EvalSide, Interval, Metric } from "@arreio/client";
import { SimpleGrid } from "@mantine/core";
import { duration, NOTHING, number, percent, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Section } from "../ui/Page.tsx";
import { Rows } from "../ui/Rows.tsx";
import { Facts, Status } from "../ui/values.tsx";

type Format = (value: number) => string;

const METRICS: Record<Metric, [label: string, format: Format]> = {
  passRate: [t("Pass rate"), percent],
  precision: [t("Retrieval precision"), percent],
  retrievalScore: [t("Retrieval score"), number],
  costUsd: [t("Cost"), usd],
  tokens: [t("Tokens"), number],
  latencyMs: [t("Latency"), duration],
};

function range(interval: Interval | null, format: Format): string {
  return interval ? t("{low} to {high}", { low: format(interval.low), high: format(interval.high) }) : NOTHING;
}

export function Comparison({ report: { comparison, sides } }: { report: Eval }) {
  if (!comparison) return null;
  const labelOf = (side: number) => sides[side]?.label ?? "";
  const { winner, deltas } = comparison;
  const items = deltas.map((delta) => ({
    ...delta,
    label: METRICS[delta.metric][0],
    format: METRICS[delta.metric][1],
  }));
  return (
    <Section
      title={t("Comparison")}
      hint={winner === null ? t("This sample shows no winner.") : t("{side} is better.", { side: labelOf(winner) })}
    >
      <Rows
        items={items}
        keyOf={({ metric }) => metric}
        columns={[
          [t("Measure"), ({ label }) => label],
          [`A: ${labelOf(0)}`, ({ means: [a = 0], format }) => format(a), "figure"],
          [`B: ${labelOf(1)}`, ({ means: [, b = 0], format }) => format(b), "figure"],
          [t("Difference"), ({ delta, format }) => `${delta > 0 ? "+" : ""}${format(delta)}`, "figure"],
          [t("95% interval"), ({ interval, format }) => range(interval, format), "figure"],
          [t("Sample"), ({ n }) => n.join(" / "), "figure"],
          [t("Better"), ({ better }) => (better === null ? NOTHING : <Status of="ok" label={labelOf(better)} />)],
        ]}
      />
    </Section>
  );
}

export function Sides({ sides }: { sides: EvalSide[] }) {
  return (
    <SimpleGrid cols={{ base: 1, sm: sides.length }}>
      {sides.map(({ label, n, passed, passInterval, means, judge }, side) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: A side is known by its number.
        <Section key={side} title={label}>
          <Facts
            of={[
              [t("Passed"), `${number(passed)} / ${number(n)}`],
              [t("95% interval"), passInterval && range(passInterval, percent)],
              ...Object.entries(METRICS).flatMap(([metric, [name, format]]): [string, string][] => {
                const mean = means[metric as Metric];
                return mean === null || metric === "passRate"
                  ? []
                  : [[t("{measure}, mean", { measure: name }), format(mean)]];
              }),
              [t("Passed by the judge"), judge && `${number(judge.passed)} / ${number(judge.n)}`],
              [
                t("Judge agrees with people"),
                judge && `${number(judge.agreed)} / ${number(judge.rated)} (κ ${number(judge.kappa)})`,
              ],
            ]}
          />
        </Section>
      ))}
    </SimpleGrid>
  );
}
