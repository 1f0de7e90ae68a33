import type { Arreio, Flag } from "@arreio/client";
import { Checkbox, Text, Textarea, TextInput } from "@mantine/core";
import { Flag as FlagIcon } from "lucide-react";
import { t } from "../i18n/t.ts";
import { Action, Dialog, SMALL } from "../ui/actions.tsx";
import { RolesField } from "../ui/choices.tsx";
import { usePages } from "../ui/data.ts";
import type { Fields } from "../ui/fields.ts";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Mono, Status } from "../ui/values.tsx";

export default function FlagsPage() {
  return (
    <Page title={t("Flags")} hint={t("A change holds at once, also for runs under way.")}>
      <PagedRows
        pages={usePages(["flags"], (api, page) => api.flags.list(page))}
        keyOf={({ name }) => name}
        empty={{ icon: FlagIcon, title: t("No flags yet"), hint: t("Name one under flags in the config.") }}
        columns={[
          [t("Name"), ({ name }) => <Mono>{name}</Mono>],
          [t("Status"), ({ enabled }) => <Status of={enabled ? "on" : "off"} />],
          [t("For whom"), audienceOf],
          [t("Set by"), ({ overridden }) => (overridden ? t("An override") : t("The config"))],
          ["", (flag) => <Actions flag={flag} />],
        ]}
      />
    </Page>
  );
}

function audienceOf({ enabled, users, roles, percent }: Flag): string {
  if (!enabled) return t("Nobody");
  if (!users && !roles && percent === undefined) return t("Everybody");
  const some = [
    roles?.join(", "),
    users?.length && t("named users ({count})", { count: users.length }),
    percent && t("{percent}% of users", { percent }),
  ];
  return some.filter(Boolean).join(" + ") || t("Nobody");
}

function Actions({ flag }: { flag: Flag }) {
  const { name, overridden, ...setting } = flag;
  const unlessEmpty = (list: string[]) => (list.length > 0 ? list : undefined);
  const save = (api: Arreio, fields: Fields) =>
    api.flags.set(name, {
      enabled: fields.isOn("enabled"),
      roles: unlessEmpty(fields.all("roles")),
      users: unlessEmpty(fields.lines("users")),
      percent: fields.number("percent"),
    });
  return (
    <>
      <Action
        label={flag.enabled ? t("Turn off") : t("Turn on")}
        look={SMALL}
        run={(api) => api.flags.set(name, { ...setting, enabled: !flag.enabled })}
      />
      <Dialog label={t("Edit")} title={name} confirm={t("Save")} look={SMALL} run={save}>
        <Checkbox name="enabled" label={t("On")} defaultChecked={flag.enabled} />
        <Text size="sm" c="dimmed">
          {t("It is on for whoever matches any of these. With all of them empty, it is on for everybody.")}
        </Text>
        <RolesField label={t("Roles")} chosen={flag.roles} />
        <Textarea name="users" label={t("Users, one to a line")} defaultValue={flag.users?.join("\n")} rows={3} />
        <TextInput
          name="percent"
          type="number"
          label={t("Percent of users")}
          defaultValue={flag.percent}
          min={0}
          max={100}
          step="any"
        />
      </Dialog>
      {overridden && <Action label={t("Reset")} look={SMALL} run={(api) => api.flags.delete(name)} />}
    </>
  );
}
