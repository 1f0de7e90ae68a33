import type { Arreio, Tenant } from "@arreio/client";
import { Button, Text, TextInput } from "@mantine/core";
import { useLocation } from "wouter";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { Action, Dialog, SMALL } from "../ui/actions.tsx";
import type { Fields } from "../ui/fields.ts";
import { NewKey } from "../ui/values.tsx";

export function TenantActions({ tenant: { id, limits, suspended } }: { tenant: Tenant }) {
  const { enter } = useAccount();
  const [, go] = useLocation();
  function open() {
    enter(id);
    go("/");
  }
  const limit = (api: Arreio, fields: Fields) =>
    api.tenants.update(id, {
      limits: {
        dailyUsd: fields.number("dailyUsd"),
        monthlyUsd: fields.number("monthlyUsd"),
        concurrentRuns: fields.number("concurrentRuns"),
      },
    });
  const money = { type: "number", min: 0, step: "any" };
  return (
    <>
      <Button variant="default" {...SMALL} onClick={open}>
        {t("Open")}
      </Button>
      <Dialog label={t("Limits")} title={id} confirm={t("Save")} look={SMALL} run={limit}>
        <Text size="sm">{t("The tenant's admins cannot raise these. An empty field sets no limit.")}</Text>
        <TextInput name="dailyUsd" label={t("USD a day")} defaultValue={limits.dailyUsd} {...money} data-autofocus />
        <TextInput name="monthlyUsd" label={t("USD a month")} defaultValue={limits.monthlyUsd} {...money} />
        <TextInput
          name="concurrentRuns"
          label={t("Runs at once")}
          defaultValue={limits.concurrentRuns}
          type="number"
          min={1}
        />
      </Dialog>
      <Dialog
        label={t("New admin key")}
        title={id}
        look={SMALL}
        isDangerous
        run={(api) => api.tenants.reissueKey(id)}
        shows={({ adminKey }) => <NewKey value={adminKey} />}
      >
        <Text size="sm">{t("Every earlier admin key of this tenant is revoked.")}</Text>
      </Dialog>
      {suspended ? (
        <Action label={t("Resume")} look={SMALL} run={(api) => api.tenants.update(id, { suspended: false })} />
      ) : (
        <Dialog
          label={t("Suspend")}
          title={id}
          look={SMALL}
          isDangerous
          run={(api) => api.tenants.update(id, { suspended: true })}
        >
          <Text size="sm">{t("Its keys and tokens are refused until you resume it. Its waiting runs are kept.")}</Text>
        </Dialog>
      )}
    </>
  );
}
