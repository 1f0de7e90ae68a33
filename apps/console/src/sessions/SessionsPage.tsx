import type { Session } from "@arreio/client";
import { MessagesSquare } from "lucide-react";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { choices } from "../i18n/words.ts";
import { useAgentNames } from "../ui/choices.tsx";
import { POLL_MS, usePages } from "../ui/data.ts";
import { Filters, metadataFilter, metadataOf, useAddress } from "../ui/filters.tsx";
import { OpenById } from "../ui/OpenById.tsx";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { IdLink, Status, Time } from "../ui/values.tsx";
import { Escalations } from "./Escalations.tsx";

export default function SessionsPage() {
  const { me } = useAccount();
  const [{ agent, user, externalId, status, metadata, text }] = useAddress();
  const filter = { text, agent, user, externalId, status: status as Session["status"], metadata: metadataOf(metadata) };
  const pages = usePages(["sessions", filter], (api, page) => api.sessions.list({ ...page, ...filter }), {
    refetchInterval: status === "escalated" && POLL_MS,
  });
  const hint = me?.admin ? t("Every conversation, from every channel.") : t("Your own conversations.");
  return (
    <Page title={t("Sessions")} hint={hint} actions={<OpenById to="sessions" />}>
      <Escalations />
      <Filters
        of={[
          { name: "text", label: t("Message contains") },
          { name: "status", label: t("Status"), choices: choices("open", "escalated", "taken_over", "closed") },
          { name: "agent", label: t("Agent"), choices: useAgentNames() },
          { name: "user", label: t("User") },
          { name: "externalId", label: t("External id") },
          metadataFilter,
        ]}
      />
      <PagedRows
        pages={pages}
        keyOf={({ id }) => id}
        empty={{ icon: MessagesSquare, title: t("No sessions found"), hint: t("Start a chat, or loosen the filters.") }}
        columns={[
          [t("Session"), ({ id }) => <IdLink to="sessions" id={id} />],
          [t("Status"), ({ status }) => <Status of={status} />],
          [t("User"), ({ user }) => user],
          [t("Agent"), ({ activeAgent }) => activeAgent],
          [t("Channel"), ({ channel }) => channel],
          [t("External id"), ({ externalId }) => externalId],
          [t("Started"), ({ createdAt }) => <Time at={createdAt} />],
        ]}
      />
    </Page>
  );
}
