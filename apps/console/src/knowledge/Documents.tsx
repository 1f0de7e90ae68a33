import type { Arreio } from "@arreio/client";
import { Input, Text, Textarea, TextInput } from "@mantine/core";
import { BookOpen } from "lucide-react";
import { number } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Dialog, PRIMARY, SMALL } from "../ui/actions.tsx";
import { useData, usePages } from "../ui/data.ts";
import type { Fields } from "../ui/fields.ts";
import { PagedRows } from "../ui/Rows.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";

export function Documents({ collection }: { collection: string }) {
  return (
    <PagedRows
      pages={usePages(["documents", collection], (api, page) => api.knowledge.list(collection, page))}
      keyOf={({ id }) => id}
      empty={{ icon: BookOpen, title: t("No documents yet") }}
      columns={[
        [t("Document"), ({ id }) => id],
        [t("Changed"), ({ updatedAt }) => <Time at={updatedAt} />],
        [t("Passages"), ({ chunks }) => number(chunks), "figure"],
        [
          "",
          ({ id }) => (
            <>
              <Dialog
                label={t("Edit")}
                title={id}
                confirm={t("Save")}
                size="xl"
                look={SMALL}
                run={(api, fields) => api.knowledge.set(collection, id, { text: fields.raw("text") })}
              >
                <DocumentText collection={collection} id={id} />
              </Dialog>
              <Dialog
                label={t("Delete")}
                title={id}
                look={SMALL}
                isDangerous
                run={(api) => api.knowledge.delete(collection, id)}
              >
                <Text size="sm">{t("Agents will no longer find this document.")}</Text>
              </Dialog>
            </>
          ),
        ],
      ]}
    />
  );
}

function DocumentText({ collection, id }: { collection: string; id: string }) {
  const query = useData(["document", collection, id], (api) => api.knowledge.get(collection, id), { gcTime: 0 });
  // Until the text is there, the form must not save an empty one over it.
  return query.data ? (
    <Textarea name="text" label={t("Text")} defaultValue={query.data.text} rows={18} required />
  ) : (
    <>
      <Loaded query={query}>{() => null}</Loaded>
      <input required hidden />
    </>
  );
}

export function AddDocument({ collection }: { collection: string }) {
  async function add(api: Arreio, fields: Fields) {
    const file = fields.file("file");
    if (Boolean(file) === Boolean(fields.text("text")))
      throw new Error(t("Choose a file or write a text, and not both."));
    const id = fields.optional("id") ?? file?.name;
    if (!id) throw new Error(t("Give the document a name."));
    if (!file) return api.knowledge.set(collection, id, { text: fields.raw("text") });
    // Its text is copied, so the file itself is not needed afterwards.
    const stored = await api.files.upload(file);
    return api.knowledge.set(collection, id, { file: stored.id }).finally(() => api.files.delete(stored.id));
  }
  return (
    <Dialog label={t("Add a document")} size="lg" look={PRIMARY} run={add}>
      <TextInput
        name="id"
        label={t("Name")}
        description={t("The file's, if left empty. A document of the same name is replaced.")}
        data-autofocus
      />
      <Input.Wrapper
        id="file"
        label={t("File")}
        description={t("A PDF, a Word document, a spreadsheet, an image or text.")}
      >
        <input id="file" name="file" type="file" style={{ marginTop: 6, maxWidth: "100%" }} />
      </Input.Wrapper>
      <Textarea name="text" label={t("Or its text")} rows={8} />
    </Dialog>
  );
}
