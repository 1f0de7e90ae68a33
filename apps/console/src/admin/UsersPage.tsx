import type { Arreio, ErasureReceipt, User, UserChange } from "@arreio/client";
import { Text, TextInput } from "@mantine/core";
import { Users } from "lucide-react";
import { useState } from "react";
import { signInLink } from "../account/credential.ts";
import { moment } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Action, Dialog, PRIMARY, SMALL } from "../ui/actions.tsx";
import { isMissing } from "../ui/cache.ts";
import { RolesField } from "../ui/choices.tsx";
import { usePages } from "../ui/data.ts";
import { download } from "../ui/download.ts";
import type { Fields } from "../ui/fields.ts";
import { Filters, useAddress } from "../ui/filters.tsx";
import { JsonField } from "../ui/JsonField.tsx";
import { Page, Section } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Copyable, Json, Time, To } from "../ui/values.tsx";

const LINK_TTL = "12h";

export default function UsersPage() {
  const [{ prefix }] = useAddress();
  const pages = usePages(["users", prefix], (api, page) => api.users.list({ ...page, prefix }));
  const [receipt, setReceipt] = useState<ErasureReceipt>();
  const add = (
    <Dialog label={t("Add a user")} look={PRIMARY} run={addUser}>
      <TextInput
        name="id"
        label={t("Id")}
        description={t("As your own system knows them.")}
        required
        autoCapitalize="none"
        data-autofocus
      />
      <RolesField label={t("Roles")} description={t("With none, the config's default roles.")} />
    </Dialog>
  );
  return (
    <Page title={t("Users")} hint={t("People and systems, and what they may do.")} actions={add}>
      {receipt && (
        <Section
          title={t("The user is erased")}
          hint={t("This receipt holds no personal data. The audit log has it too.")}
        >
          <Json value={receipt} />
        </Section>
      )}
      <Filters of={[{ name: "prefix", label: t("Id starts with") }]} />
      <PagedRows
        pages={pages}
        keyOf={({ id }) => id}
        empty={{ icon: Users, title: t("No users found") }}
        columns={[
          [t("User"), ({ id }) => <To href={`/sessions?${new URLSearchParams({ user: id })}`}>{id}</To>],
          [t("Roles"), ({ roles }) => roles.join(", ")],
          [t("Created"), ({ createdAt }) => <Time at={createdAt} />],
          ["", (user) => <Actions user={user} onErased={setReceipt} />],
        ]}
      />
    </Page>
  );
}

async function addUser(api: Arreio, fields: Fields) {
  const [id, roles] = [fields.text("id"), fields.all("roles")];
  const exists = await api.users.get(id).catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
  if (exists) throw new Error(t("{name} exists already.", { name: id }));
  return api.users.set(id, roles.length > 0 ? { roles } : {});
}

/** Only what was changed, so that the rest stays as others have left it, and default roles go on being followed. */
function changeOf(fields: Fields, { roles, attributes, identities }: User): UserChange {
  const ifOther = <Value,>(typed: Value, before: Value) =>
    JSON.stringify(typed) === JSON.stringify(before) ? undefined : typed;
  return {
    roles: ifOther(fields.all("roles").toSorted(), roles.toSorted()),
    attributes: ifOther(fields.json("attributes", t("Attributes")) ?? {}, attributes),
    identities: ifOther(fields.json("identities", t("Identities")) ?? {}, identities),
  };
}

function Actions({ user, onErased }: { user: User; onErased(receipt: ErasureReceipt): void }) {
  const { id, roles, attributes, identities } = user;
  return (
    <>
      <Dialog
        label={t("Edit")}
        title={id}
        confirm={t("Save")}
        look={SMALL}
        run={async (api, fields) => api.users.set(id, changeOf(fields, user))}
      >
        <RolesField label={t("Roles")} chosen={roles} />
        <JsonField
          name="attributes"
          label={t("Attributes")}
          description={t("As JSON. Conditions can read them.")}
          value={attributes}
        />
        <JsonField
          name="identities"
          label={t("Identities")}
          description={t("As JSON: the user's id on each channel.")}
          value={identities}
        />
      </Dialog>
      <Dialog
        label={t("Sign-in link")}
        title={id}
        confirm={t("Create")}
        look={SMALL}
        run={(api) => api.tokens.create({ user: id, ttl: LINK_TTL })}
        shows={({ token, expiresAt }) => (
          <>
            <Text size="sm">{t("It works until {time}.", { time: moment(expiresAt) })}</Text>
            <Copyable text={signInLink(token)} />
          </>
        )}
      >
        <Text size="sm">{t("Whoever has the link acts as this user for 12 hours. Send it to them alone.")}</Text>
      </Dialog>
      <Action
        label={t("Export")}
        look={SMALL}
        run={(api) => api.users.export(id)}
        onDone={(all) => download(`${id}.json`, JSON.stringify(all, null, 2))}
      />
      <Dialog
        label={t("Erase")}
        title={id}
        look={SMALL}
        isDangerous
        run={async (api, fields) => {
          if (fields.text("id") !== id) throw new Error(t("That is not this user's id."));
          return api.users.erase(id);
        }}
        onDone={onErased}
      >
        <Text size="sm">
          {t("Their runs stop, and their sessions, files and memories are deleted. This cannot be undone.")}
        </Text>
        <TextInput
          name="id"
          label={t("Type the user's id to confirm")}
          required
          autoComplete="off"
          autoCapitalize="none"
          data-autofocus
        />
      </Dialog>
    </>
  );
}
