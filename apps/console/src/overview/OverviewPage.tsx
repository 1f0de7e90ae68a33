import type { UsageFigures } from "@arreio/client";
import { Alert, NativeSelect, Paper, SimpleGrid, Text } from "@mantine/core";
import { ChartColumn } from "lucide-react";
import { DECIMAL, daysAgo, duration, number, percent, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Action } from "../ui/actions.tsx";
import { useAgentNames } from "../ui/choices.tsx";
import { LARGEST_PAGE, useData, usePages } from "../ui/data.ts";
import { download } from "../ui/download.ts";
import { useAddress } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Plots } from "./Plots.tsx";
import { ServiceLevels } from "./ServiceLevels.tsx";

const PERIODS = [7, 30, 90] as const;

export default function OverviewPage() {
  const [{ agent, days: chosen }, change] = useAddress();
  const days = PERIODS.find((period) => `${period}` === chosen) ?? PERIODS[0];
  const filter = { agent, since: daysAgo(days - 1) };
  const daily = useData(["usage", filter], (api) => api.usage.report({ ...filter, ...LARGEST_PAGE, groupBy: ["day"] }));
  const byAgent = usePages(["usage by agent", filter], (api, page) =>
    api.usage.report({ ...filter, ...page, groupBy: ["agent"] }),
  );

  const actions = (
    <>
      <NativeSelect
        aria-label={t("Agent")}
        data={[{ value: "", label: t("Every agent") }, ...useAgentNames()]}
        value={agent ?? ""}
        onChange={({ target }) => change({ agent: target.value })}
      />
      <NativeSelect
        aria-label={t("Period")}
        data={PERIODS.map((count) => ({ value: `${count}`, label: t("Last {count} days", { count }) }))}
        value={days}
        onChange={({ target }) => change({ days: target.value })}
      />
      <Action
        label="CSV"
        run={(api) =>
          api.usage.csv({
            ...filter,
            groupBy: ["day", "agent", "model"],
            decimal: DECIMAL,
          })
        }
        onDone={(content) => download("usage.csv", content)}
      />
    </>
  );
  return (
    <Page title={t("Overview")} hint={t("Days are counted in UTC.")} actions={actions}>
      <Loaded query={daily}>
        {({ data, totals }) =>
          data.length === 0 ? (
            <Paper>
              <Empty icon={ChartColumn} title={t("No runs in this period")} />
            </Paper>
          ) : (
            <>
              <Totals totals={totals} />
              <Plots rows={data} days={days} totals={totals} />
              <PagedRows
                pages={byAgent}
                keyOf={({ agent = "" }) => agent}
                empty={{ title: t("No runs in this period") }}
                columns={[
                  [t("Agent"), ({ agent }) => agent],
                  [t("Runs"), ({ runs }) => number(runs), "figure"],
                  [t("Cost"), ({ costUsd }) => usd(costUsd), "figure"],
                  [t("Latency, p95"), ({ latencyMs }) => duration(latencyMs?.p95), "figure"],
                  [t("Tool success"), ({ toolSuccess }) => percent(toolSuccess), "figure"],
                  [t("Cache hits"), ({ cacheHitRate }) => percent(cacheHitRate), "figure"],
                ]}
              />
            </>
          )
        }
      </Loaded>
      <ServiceLevels />
    </Page>
  );
}

function Totals({ totals }: { totals: UsageFigures }) {
  const figures = [
    [t("Runs"), number(totals.runs)],
    [t("Cost"), usd(totals.costUsd)],
    [t("Latency, p95"), duration(totals.latencyMs?.p95)],
    [t("Tool success"), percent(totals.toolSuccess)],
  ];
  return (
    <>
      <SimpleGrid cols={{ base: 2, sm: 4 }}>
        {figures.map(([label, value]) => (
          <Paper key={label} p="md">
            <Text size="sm" c="dimmed">
              {label}
            </Text>
            <Text fz={{ base: 20, sm: 26 }} fw={600}>
              {value}
            </Text>
          </Paper>
        ))}
      </SimpleGrid>
      {totals.unpricedCalls > 0 && (
        <Alert color="yellow" role="note" py="xs">
          {t("Calls of models with no price, which the cost leaves out: {count}", { count: totals.unpricedCalls })}
        </Alert>
      )}
    </>
  );
}
