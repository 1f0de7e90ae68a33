import type { Rule } from "@arreio/client";
import { Text, Textarea } from "@mantine/core";
import { Scale } from "lucide-react";
import { t } from "../i18n/t.ts";
import { choices } from "../i18n/words.ts";
import { Dialog, SMALL, Viewer } from "../ui/actions.tsx";
import { useAgentNames } from "../ui/choices.tsx";
import { usePages } from "../ui/data.ts";
import { Filters, useAddress } from "../ui/filters.tsx";
import { PagedRows, Rows } from "../ui/Rows.tsx";
import { IdLink, Said, Time } from "../ui/values.tsx";
import { Standing } from "./Standing.tsx";

export function Rules() {
  const [{ agent, status }] = useAddress();
  const filter = { agent, status: status as Rule["status"] };
  const pages = usePages(["rules", filter], (api, page) => api.rules.list({ ...page, ...filter }));
  return (
    <>
      <Filters
        of={[
          { name: "status", label: t("Status"), choices: choices("active", "pending", "rejected", "revoked") },
          { name: "agent", label: t("Agent"), choices: useAgentNames() },
        ]}
      />
      <PagedRows
        pages={pages}
        keyOf={({ id }) => id}
        empty={{ icon: Scale, title: t("No rules found"), hint: t("Propose one from a run that went wrong.") }}
        columns={[
          [t("Text"), ({ text }) => <Said>{text}</Said>],
          [t("Agent"), ({ agent }) => agent],
          [t("Status"), (rule) => <Standing {...rule} />],
          [t("Run"), ({ origin }) => origin.runId && <IdLink to="runs" id={origin.runId} />],
          ["", (rule) => <Actions rule={rule} />],
        ]}
      />
    </>
  );
}

function Actions({ rule: { id, text, status, versions, inConfig } }: { rule: Rule }) {
  return (
    <>
      {versions.length > 1 && (
        <Viewer label={t("Versions")} look={SMALL}>
          <Rows
            items={versions}
            keyOf={({ version }) => version}
            columns={[
              [t("Text"), ({ text }) => <Said>{text}</Said>],
              [t("Status"), (version) => <Standing {...version} />],
              [t("When"), ({ createdAt }) => <Time at={createdAt} />],
            ]}
          />
        </Viewer>
      )}
      <Dialog
        label={t("Edit")}
        confirm={t("Save")}
        look={SMALL}
        done={t("The rule waits for approval in the inbox.")}
        run={(api, fields) => api.rules.update(id, { text: fields.text("text") })}
      >
        <Textarea name="text" label={t("Text")} defaultValue={text} rows={4} required data-autofocus />
      </Dialog>
      {status === "active" && (
        <Dialog label={t("Revoke")} look={SMALL} isDangerous run={(api) => api.rules.revoke(id)}>
          <Text size="sm" className="said">
            {text}
          </Text>
          {inConfig && (
            <Text size="sm">{t("The config has this rule too, so it holds until it is taken out there.")}</Text>
          )}
        </Dialog>
      )}
    </>
  );
}
