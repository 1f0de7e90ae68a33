import type { Delivery } from "@arreio/client";
import { Text } from "@mantine/core";
import { MailCheck } from "lucide-react";
import { t } from "../i18n/t.ts";
import { Dialog, SMALL, Viewer } from "../ui/actions.tsx";
import { usePages } from "../ui/data.ts";
import { Views } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Facts, IdLink, Json, Said, Time } from "../ui/values.tsx";
import { AuditRows } from "./AuditRows.tsx";

export default function DeliveriesPage() {
  return (
    <Page title={t("Deliveries")} hint={t("Messages and webhooks that did not arrive.")}>
      <Views
        of={[
          ["failed", t("Failed messages"), <Messages key="failed" status="failed" />],
          ["held", t("Held until the user writes"), <Messages key="held" status="held" />],
          [
            "webhooks",
            t("Webhooks"),
            <AuditRows
              key="webhooks"
              action="webhook"
              empty={{ icon: MailCheck, title: t("No webhook has failed") }}
            />,
          ],
        ]}
      />
    </Page>
  );
}

function Messages({ status }: { status: Delivery["status"] }) {
  return (
    <PagedRows
      pages={usePages(["deliveries", status], (api, page) => api.deliveries.list({ ...page, status }))}
      keyOf={({ id }) => id}
      empty={{ icon: MailCheck, title: status === "failed" ? t("No message has failed") : t("No message is held") }}
      columns={[
        [t("When"), ({ createdAt }) => <Time at={createdAt} />],
        [t("Channel"), ({ channel }) => channel],
        [t("User"), ({ user }) => user],
        [t("Session"), ({ sessionId }) => sessionId && <IdLink to="sessions" id={sessionId} />],
        [t("Failure"), ({ failure }) => failure && <Said>{`${failure.reason} (${failure.code})`}</Said>],
        ["", (delivery) => <Actions delivery={delivery} />],
      ]}
    />
  );
}

function Actions({ delivery: { id, status, address, payload, attempts, inDoubt } }: { delivery: Delivery }) {
  const facts = (
    <Facts
      of={[
        [t("Attempts"), attempts],
        [t("Address"), <Json key="to" value={address} />],
        [t("Message"), <Json key="what" value={payload} />],
      ]}
    />
  );
  return (
    <>
      <Viewer label={t("Details")} look={SMALL}>
        {facts}
      </Viewer>
      {status === "failed" && (
        <Dialog
          label={t("Send again")}
          look={SMALL}
          size="lg"
          done={t("It is queued again.")}
          run={(api) => api.deliveries.retry(id)}
        >
          {inDoubt && <Text size="sm">{t("The answer to an attempt was lost, so it may already have arrived.")}</Text>}
          {facts}
        </Dialog>
      )}
    </>
  );
}
