import type { Arreio, PageQuery, Tenant } from "@arreio/client";
import { Text, TextInput } from "@mantine/core";
import { Building2 } from "lucide-react";
import { DECIMAL, daysAgo, NOTHING, number, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Action, Dialog, PRIMARY } from "../ui/actions.tsx";
import { usePages } from "../ui/data.ts";
import { download } from "../ui/download.ts";
import { JsonField } from "../ui/JsonField.tsx";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { NewKey, Status } from "../ui/values.tsx";
import { TenantActions } from "./TenantActions.tsx";

const thisMonth = () => ({ since: `${daysAgo(0).slice(0, 8)}01` });

/** Both lists go by id, so they are paged in step. */
async function withUsage(api: Arreio, { limit, cursor }: PageQuery) {
  const [ofTenants, ofUsage] = cursor?.split(" ") ?? [];
  const [tenants, usage] = await Promise.all([
    api.tenants.list({ limit, cursor: ofTenants }),
    api.operator.usage({ ...thisMonth(), limit, cursor: ofUsage || undefined }),
  ]);
  return {
    data: tenants.data.map((tenant) => ({ ...tenant, usage: usage.data.find((row) => row.tenant === tenant.id) })),
    nextCursor: tenants.nextCursor && `${tenants.nextCursor} ${usage.nextCursor ?? ""}`,
  };
}

export default function TenantsPage() {
  const actions = (
    <>
      <Action
        label="CSV"
        run={(api) => api.operator.usageCsv({ ...thisMonth(), decimal: DECIMAL })}
        onDone={(content) => download("tenants.csv", content)}
      />
      <Dialog
        label={t("Create a tenant")}
        look={PRIMARY}
        run={(api, fields) =>
          api.tenants.create({
            id: fields.text("id"),
            base: fields.optional("base"),
            vars: fields.json("vars", t("Variables")),
          })
        }
        shows={({ adminKey }) => <NewKey value={adminKey} />}
      >
        <TextInput
          name="id"
          label={t("Id")}
          description={t("Lower-case letters, digits, _ and -.")}
          required
          autoCapitalize="none"
          data-autofocus
        />
        <TextInput name="base" label={t("Base (optional)")} autoCapitalize="none" />
        <JsonField
          name="vars"
          label={t("Variables")}
          description={t("As JSON. The tenant cannot change them.")}
          value={{}}
        />
      </Dialog>
    </>
  );
  return (
    <Page title={t("Tenants")} hint={t("Usage is that of this month, in UTC.")} actions={actions}>
      <PagedRows
        pages={usePages(["tenants"], withUsage)}
        keyOf={({ id }) => id}
        empty={{ icon: Building2, title: t("No tenants yet") }}
        columns={[
          [t("Tenant"), ({ id }) => <b>{id}</b>],
          [t("Status"), (tenant) => <Standing tenant={tenant} />],
          [t("Base"), ({ base }) => base && `${base.name} v${base.version}`],
          [t("Limits"), ({ limits }) => limitsOf(limits)],
          [t("Runs"), ({ usage }) => number(usage?.runs), "figure"],
          [t("Cost"), ({ usage }) => (usage ? usd(usage.costUsd + usage.evalCostUsd) : NOTHING), "figure"],
          ["", (tenant) => <TenantActions tenant={tenant} />],
        ]}
      />
    </Page>
  );
}

function Standing({ tenant: { suspended, migrationError } }: { tenant: Tenant }) {
  return (
    <div>
      <Status of={migrationError ? "error" : suspended ? "suspended" : "active"} />
      {migrationError && <Text size="xs">{migrationError}</Text>}
    </div>
  );
}

function limitsOf({ dailyUsd, monthlyUsd, concurrentRuns }: Tenant["limits"]): string {
  const set = [
    dailyUsd !== undefined && t("{amount} a day", { amount: usd(dailyUsd) }),
    monthlyUsd !== undefined && t("{amount} a month", { amount: usd(monthlyUsd) }),
    concurrentRuns !== undefined && t("{count} at once", { count: concurrentRuns }),
  ];
  return set.filter(Boolean).join(" · ") || t("None");
}
