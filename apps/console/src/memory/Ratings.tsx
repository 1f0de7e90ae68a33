import { ThumbsUp } from "lucide-react";
import { t } from "../i18n/t.ts";
import { usePages } from "../ui/data.ts";
import { PagedRows } from "../ui/Rows.tsx";
import { IdLink, Said, Status, Time } from "../ui/values.tsx";

export function Ratings() {
  return (
    <PagedRows
      pages={usePages(["feedback"], (api, page) => api.feedback.list(page))}
      keyOf={({ id }) => id}
      empty={{ icon: ThumbsUp, title: t("Nobody has rated a run yet") }}
      columns={[
        [t("Run"), ({ runId }) => <IdLink to="runs" id={runId} />],
        [t("Rating"), ({ rating }) => <Status of={rating} />],
        [t("Comment"), ({ comment }) => comment && <Said>{comment}</Said>],
        [t("Agent"), ({ agent }) => agent],
        [t("User"), ({ user }) => user],
        [t("When"), ({ createdAt }) => <Time at={createdAt} />],
      ]}
    />
  );
}
