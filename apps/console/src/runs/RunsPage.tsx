import type { RunFilter } from "@arreio/client";
import { Text } from "@mantine/core";
import { ListTree } from "lucide-react";
import { duration, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { choices, STOP_REASONS } from "../i18n/words.ts";
import { useAgentNames } from "../ui/choices.tsx";
import { usePages } from "../ui/data.ts";
import { Filters, metadataFilter, metadataOf, useAddress } from "../ui/filters.tsx";
import { OpenById } from "../ui/OpenById.tsx";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { IdLink, Status, Time } from "../ui/values.tsx";

/** A day on the reader's own calendar, as the times in the list are. */
const midnight = (day: string | undefined, time = "00:00") => (day && new Date(`${day}T${time}`).toJSON()) || undefined;

export default function RunsPage() {
  const [{ agent, user, tool, status, stopReason, minCostUsd, since, until, metadata, text }] = useAddress();
  const filter = {
    ...{ text, agent, user, tool, status, stopReason, minCostUsd, metadata: metadataOf(metadata) },
    ...{ since: midnight(since), until: midnight(until, "24:00") },
  } as RunFilter;
  const pages = usePages(["runs", filter], (api, page) => api.runs.list({ ...page, ...filter }));
  return (
    <Page title={t("Runs")} hint={t("Each turn, and why it went as it did.")} actions={<OpenById to="runs" />}>
      <Filters
        of={[
          { name: "text", label: t("Message contains") },
          { name: "status", label: t("Status"), choices: choices("queued", "running", "waiting", "ended") },
          { name: "stopReason", label: t("Stop reason"), choices: choices(...STOP_REASONS) },
          { name: "agent", label: t("Agent"), choices: useAgentNames() },
          { name: "user", label: t("User") },
          { name: "tool", label: t("Tool") },
          metadataFilter,
          { name: "minCostUsd", label: t("Least cost, USD"), type: "number" },
          { name: "since", label: t("From"), type: "date" },
          { name: "until", label: t("To"), type: "date" },
        ]}
      />
      <PagedRows
        pages={pages}
        keyOf={({ id }) => id}
        empty={{ icon: ListTree, title: t("No runs found"), hint: t("Start a chat, or loosen the filters.") }}
        columns={[
          [t("Run"), ({ id }) => <IdLink to="runs" id={id} />],
          [t("Status"), ({ status, stopReason }) => <Status of={stopReason ?? status} />],
          [t("User"), ({ user }) => user],
          [t("Agent"), ({ agent }) => agent],
          [
            t("Answer"),
            ({ output }) =>
              output && (
                <Text size="sm" c="dimmed" lineClamp={1} style={{ overflowWrap: "anywhere" }}>
                  {output.slice(0, 200)}
                </Text>
              ),
          ],
          [t("Started"), ({ createdAt }) => <Time at={createdAt} />],
          [
            t("Duration"),
            ({ createdAt, endedAt }) => endedAt && duration(Date.parse(endedAt) - Date.parse(createdAt)),
            "figure",
          ],
          [t("Cost"), ({ costUsd }) => usd(costUsd), "figure"],
        ]}
      />
    </Page>
  );
}
