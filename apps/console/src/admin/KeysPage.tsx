import type { Key } from "@arreio/client";
import { Radio, Stack, Text } from "@mantine/core";
import { KeyRound } from "lucide-react";
import { shortId } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Dialog, PRIMARY, SMALL } from "../ui/actions.tsx";
import { usePages } from "../ui/data.ts";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Mono, NewKey, Status, Time } from "../ui/values.tsx";

export default function KeysPage() {
  const create = (
    <Dialog
      label={t("Create a key")}
      look={PRIMARY}
      run={(api, fields) => api.keys.create({ kind: fields.text("kind") as Key["kind"] })}
      shows={({ key }) => <NewKey value={key} />}
    >
      <Radio.Group name="kind" label={t("Kind")} defaultValue="service">
        <Stack gap="sm" mt="xs">
          <Radio
            value="service"
            label={t("Service key")}
            description={t("For a back end. It acts as the users that it names.")}
          />
          <Radio value="admin" label={t("Admin key")} description={t("It can do all that this console can.")} />
        </Stack>
      </Radio.Group>
    </Dialog>
  );
  return (
    <Page title={t("Keys")} hint={t("How programs sign in to this tenant.")} actions={create}>
      <PagedRows
        pages={usePages(["keys"], (api, page) => api.keys.list(page))}
        keyOf={({ id }) => id}
        empty={{ icon: KeyRound, title: t("No keys yet") }}
        columns={[
          [t("Id"), ({ id }) => <Mono>{id}</Mono>],
          [t("Kind"), ({ kind }) => (kind === "admin" ? t("Admin key") : t("Service key"))],
          [t("Status"), ({ revokedAt }) => <Status of={revokedAt ? "revoked" : "active"} />],
          [t("Created"), ({ createdAt }) => <Time at={createdAt} />],
          [
            "",
            ({ id, revokedAt }) =>
              !revokedAt && (
                <Dialog
                  label={t("Revoke")}
                  title={t("Key {id}", { id: shortId(id) })}
                  look={SMALL}
                  isDangerous
                  run={(api) => api.keys.revoke(id)}
                >
                  <Text size="sm">
                    {t("Whatever uses it stops working at once, and so does this console if you signed in with it.")}
                  </Text>
                </Dialog>
              ),
          ],
        ]}
      />
    </Page>
  );
}
