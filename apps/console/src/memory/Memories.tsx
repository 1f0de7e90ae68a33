import type { Memory } from "@arreio/client";
import { Group, Text, Textarea } from "@mantine/core";
import { Brain } from "lucide-react";
import { speakerFor, useAccount } from "../account/account.ts";
import { actor } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { choices } from "../i18n/words.ts";
import { Dialog, PRIMARY, SMALL } from "../ui/actions.tsx";
import { UserField } from "../ui/choices.tsx";
import { usePages } from "../ui/data.ts";
import { Filters, useAddress } from "../ui/filters.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Said, Time } from "../ui/values.tsx";
import { Standing } from "./Standing.tsx";

export function Memories({ scope }: { scope: Memory["scope"] }) {
  const account = useAccount();
  const [{ status, user }] = useAddress();
  const filter = { scope, user, status: status as Memory["status"] };
  const pages = usePages(["memories", filter], (api, page) => api.memories.list({ ...page, ...filter }));
  const isShared = scope === "company";
  const done = isShared ? t("It waits for approval in the inbox.") : undefined;
  const textField = (text?: string) => (
    <Textarea
      name="text"
      label={t("One sentence that stands by itself")}
      defaultValue={text}
      rows={3}
      required
      data-autofocus
    />
  );

  return (
    <>
      <Group align="flex-end">
        <Filters
          of={[
            isShared
              ? { name: "status", label: t("Status"), choices: choices("active", "pending", "rejected") }
              : { name: "user", label: t("User") },
          ]}
        />
        <Dialog
          label={t("Add a memory")}
          look={PRIMARY}
          done={done}
          run={(api, fields) =>
            (isShared ? api : speakerFor(account, fields.text("user"))).memories.create({
              scope,
              text: fields.text("text"),
            })
          }
        >
          {textField()}
          {!isShared && <UserField initial={user} />}
        </Dialog>
      </Group>
      <PagedRows
        pages={pages}
        keyOf={({ id }) => id}
        empty={{
          icon: Brain,
          title: t("No memories found"),
          hint: t("An agent that has the tool remember adds them too."),
        }}
        columns={[
          [t("Text"), ({ text }) => <Said>{text}</Said>],
          isShared ? [t("Status"), (memory) => <Standing {...memory} />] : [t("User"), ({ user }) => user],
          [t("Written by"), ({ origin }) => origin?.user ?? (origin?.actor && actor(origin.actor))],
          [t("Changed"), ({ updatedAt }) => <Time at={updatedAt} />],
          [
            "",
            ({ id, text }) => (
              <>
                <Dialog
                  label={t("Edit")}
                  confirm={t("Save")}
                  look={SMALL}
                  done={done}
                  run={(api, fields) => api.memories.update(id, { text: fields.text("text") })}
                >
                  {textField(text)}
                </Dialog>
                <Dialog label={t("Delete")} look={SMALL} isDangerous run={(api) => api.memories.delete(id)}>
                  <Text size="sm" className="said">
                    {text}
                  </Text>
                </Dialog>
              </>
            ),
          ],
        ]}
      />
    </>
  );
}
