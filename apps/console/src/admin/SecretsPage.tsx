import type { Arreio } from "@arreio/client";
import { Text, Textarea, TextInput } from "@mantine/core";
import { LockKeyhole } from "lucide-react";
import { t } from "../i18n/t.ts";
import { Dialog, PRIMARY, SMALL } from "../ui/actions.tsx";
import { LARGEST_PAGE, usePages } from "../ui/data.ts";
import type { Fields } from "../ui/fields.ts";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Mono, Time } from "../ui/values.tsx";

/** No password field, since a key may have several lines. No spelling check, which may send it to a service. */
const VALUE = (
  <Textarea
    name="value"
    label={t("Value")}
    required
    rows={3}
    spellCheck={false}
    autoComplete="off"
    autoCapitalize="none"
    data-autofocus
  />
);

/** A value that is replaced cannot be had back. */
async function addSecret(api: Arreio, fields: Fields) {
  const name = fields.text("name");
  for await (const secret of api.secrets.list(LARGEST_PAGE))
    if (secret.name === name) throw new Error(t("{name} exists already.", { name }));
  return api.secrets.set(name, fields.text("value"));
}

export default function SecretsPage() {
  const add = (
    <Dialog label={t("Add a secret")} look={PRIMARY} run={addSecret}>
      <TextInput name="name" label={t("Name")} required autoCapitalize="none" data-autofocus />
      {VALUE}
    </Dialog>
  );
  return (
    <Page
      title={t("Secrets")}
      hint={t("The config names them. They are encrypted, and never shown again.")}
      actions={add}
    >
      <PagedRows
        pages={usePages(["secrets"], (api, page) => api.secrets.list(page))}
        keyOf={({ name }) => name}
        empty={{ icon: LockKeyhole, title: t("No secrets yet") }}
        columns={[
          [t("Name"), ({ name }) => <Mono>{name}</Mono>],
          [t("Changed"), ({ updatedAt }) => <Time at={updatedAt} />],
          [
            "",
            ({ name }) => (
              <>
                <Dialog
                  label={t("Replace")}
                  title={name}
                  look={SMALL}
                  done={t("Saved")}
                  run={(api, fields) => api.secrets.set(name, fields.text("value"))}
                >
                  {VALUE}
                </Dialog>
                <Dialog
                  label={t("Delete")}
                  title={name}
                  look={SMALL}
                  isDangerous
                  run={(api) => api.secrets.delete(name)}
                >
                  <Text size="sm">{t("Whatever in the config names it will fail until it is set again.")}</Text>
                </Dialog>
              </>
            ),
          ],
        ]}
      />
    </Page>
  );
}
