import { NativeSelect } from "@mantine/core";
import { useLocation } from "wouter";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { LARGEST_PAGE, useData, whole } from "../ui/data.ts";

export function TenantSwitch() {
  const { me, enter } = useAccount();
  const [here, go] = useLocation();
  const { data: tenants = [] } = useData(["all tenants"], (api) => whole(api.tenants.list(LARGEST_PAGE)));
  const ids = new Set([...tenants.map(({ id }) => id), ...(me ? [me.tenant] : [])]);

  function choose(tenant: string) {
    // The ids and filters in the address are another tenant's.
    go(me ? `/${here.split("/")[1]}` : "/");
    enter(tenant);
  }
  return (
    <NativeSelect
      aria-label={t("Tenant")}
      miw={0}
      w={200}
      value={me?.tenant ?? ""}
      data={[...(me ? [] : [{ value: "", label: t("Choose a tenant"), disabled: true }]), ...ids]}
      onChange={({ target }) => choose(target.value)}
    />
  );
}
