import "@mantine/charts/styles.css";
import type { UsageFigures, UsageRow } from "@arreio/client";
import { BarChart, LineChart } from "@mantine/charts";
import { SimpleGrid } from "@mantine/core";
import { day, daysAgo, duration, number, percent, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { colorOf, word } from "../i18n/words.ts";
import { Section } from "../ui/Page.tsx";

export function Plots({ rows, days, totals }: { rows: UsageRow[]; days: number; totals: UsageFigures }) {
  // A day with no runs cost nothing, but has no latency and no rate.
  const data = Array.from({ length: days }, (_, index) => {
    const date = daysAgo(days - 1 - index);
    const { runs = 0, costUsd = 0, toolSuccess, latencyMs, stopReasons } = rows.find((row) => row.day === date) ?? {};
    return { day: day(date), runs, costUsd, toolSuccess, ...latencyMs, ...stopReasons };
  });
  const common = { data, dataKey: "day", h: 190, yAxisProps: { width: 72 }, textColor: "dimmed" };
  const counted = { ...common, valueFormatter: number, yAxisProps: { width: 72, allowDecimals: false } };
  const line = {
    ...common,
    curveType: "linear",
    connectNulls: false,
    xAxisProps: { padding: { left: 16, right: 16 } },
  } as const;
  const reasons = Object.keys(totals.stopReasons).map((name) => ({
    name,
    label: word(name),
    color: `${colorOf(name)}.6`,
  }));
  const latencies = [
    { name: "p50", color: "indigo.5" },
    { name: "p95", color: "orange.6" },
  ];
  return (
    <>
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Section title={t("Volume")}>
          <BarChart {...counted} series={[{ name: "runs", label: t("Runs"), color: "indigo.5" }]} />
        </Section>
        <Section title={t("Cost")}>
          <BarChart
            {...common}
            valueFormatter={usd}
            series={[{ name: "costUsd", label: t("Cost"), color: "cyan.6" }]}
          />
        </Section>
        <Section title={t("Latency")} hint={t("Working time, without queues and waits.")}>
          <LineChart {...line} withLegend valueFormatter={duration} series={latencies} />
        </Section>
        <Section title={t("Tool success")} hint={t("Of the calls that the gate let through.")}>
          <LineChart
            {...line}
            valueFormatter={percent}
            yAxisProps={{ width: 72, domain: [0, 1] }}
            series={[{ name: "toolSuccess", label: t("Tool success"), color: "teal.6" }]}
          />
        </Section>
      </SimpleGrid>
      <Section title={t("Stop reasons")}>
        <BarChart {...counted} h={230} type="stacked" withLegend series={reasons} />
      </Section>
    </>
  );
}
