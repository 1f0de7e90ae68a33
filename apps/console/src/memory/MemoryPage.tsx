import { t } from "../i18n/t.ts";
import { Views } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Memories } from "./Memories.tsx";
import { Ratings } from "./Ratings.tsx";
import { Rules } from "./Rules.tsx";

export default function MemoryPage() {
  return (
    <Page title={t("Memory")} hint={t("What agents keep from one conversation to the next.")}>
      <Views
        of={[
          ["company", t("Company"), <Memories key="company" scope="company" />],
          ["user", t("Users"), <Memories key="user" scope="user" />],
          ["rules", t("Rules"), <Rules key="rules" />],
          ["feedback", t("Feedback"), <Ratings key="feedback" />],
        ]}
      />
    </Page>
  );
}
