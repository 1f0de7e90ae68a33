import { ScrollText } from "lucide-react";
import { t } from "../i18n/t.ts";
import { Filters, useAddress } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { AuditRows } from "./AuditRows.tsx";

export default function AuditPage() {
  const [{ action }] = useAddress();
  return (
    <Page title={t("Audit log")} hint={t("Who changed what, and what the operator did here.")}>
      <Filters of={[{ name: "action", label: t("Action"), placeholder: "config, key.create…" }]} />
      <AuditRows action={action} empty={{ icon: ScrollText, title: t("Nothing matches") }} />
    </Page>
  );
}
