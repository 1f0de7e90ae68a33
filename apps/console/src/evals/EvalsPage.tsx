import { Group } from "@mantine/core";
import { FlaskConical } from "lucide-react";
import { number } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { usePages } from "../ui/data.ts";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Status, Time, To } from "../ui/values.tsx";
import { ScoreTraffic } from "./ScoreTraffic.tsx";

export default function EvalsPage() {
  return (
    <Page
      title={t("Evals")}
      hint={t("Cases and comparisons. An eval never causes a real effect.")}
      actions={<ScoreTraffic />}
    >
      <PagedRows
        pages={usePages(["evals"], (api, page) => api.evals.list(page))}
        keyOf={({ id }) => id}
        empty={{
          icon: FlaskConical,
          title: t("No evals yet"),
          hint: t("Make a case of any run, score recorded runs, or use arreio eval."),
        }}
        columns={[
          [t("Name"), ({ id, name }) => <To href={`/evals/${id}`}>{name}</To>],
          [t("Kind"), ({ kind }) => (kind === "cases" ? t("Cases") : t("Recorded runs"))],
          [
            t("Status"),
            ({ done, total, passed, scripted }) => (
              <Group gap={6}>
                {done < total ? (
                  <Status of="pending" label={t("Unfinished")} />
                ) : (
                  <Status
                    of={passed === total ? "passed" : "failed"}
                    label={passed === total ? undefined : t("Not all passed")}
                  />
                )}
                {scripted && <Status of="scripted" label={t("Scripted model")} />}
              </Group>
            ),
          ],
          [t("Started"), ({ createdAt }) => <Time at={createdAt} />],
          [t("Passed"), ({ passed, total }) => `${number(passed)} / ${number(total)}`, "figure"],
        ]}
      />
    </Page>
  );
}
