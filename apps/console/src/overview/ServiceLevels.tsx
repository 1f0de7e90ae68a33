import type { ServiceMetric } from "@arreio/client";
import { duration, number, percent } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { LARGEST_PAGE, useData, whole } from "../ui/data.ts";
import { Section } from "../ui/Page.tsx";
import { Rows } from "../ui/Rows.tsx";
import { Failure } from "../ui/states.tsx";
import { Status } from "../ui/values.tsx";

function measureOf(metric: ServiceMetric) {
  if (metric === "toolSuccess") return { label: t("Tool success"), bound: "≥", format: percent };
  if (metric === "retrievalScore") return { label: t("Retrieval score"), bound: "≥", format: number };
  return { label: `${t("Latency")}, ${metric}`, bound: "≤", format: duration };
}

/** Shown only where the config sets some. */
export function ServiceLevels() {
  const {
    data = [],
    error,
    refetch,
  } = useData(["service levels"], (api) => whole(api.usage.serviceLevels(LARGEST_PAGE)));
  const items = data.flatMap(({ name, thresholds }) =>
    thresholds.map((each) => ({ name, ...each, ...measureOf(each.metric) })),
  );
  if (error) return <Failure error={error} retry={refetch} />;
  if (items.length === 0) return null;
  return (
    <Section title={t("Service levels")}>
      <Rows
        items={items}
        keyOf={({ name, metric }) => `${name} ${metric}`}
        columns={[
          [t("Name"), ({ name }) => name],
          [t("Measure"), ({ label }) => label],
          [t("Status"), ({ status }) => <Status of={status} />],
          [t("Target"), ({ bound, format, threshold }) => `${bound} ${format(threshold)}`, "figure"],
          [t("Now"), ({ format, value }) => format(value), "figure"],
          [t("Sample"), ({ sample }) => number(sample), "figure"],
        ]}
      />
    </Section>
  );
}
