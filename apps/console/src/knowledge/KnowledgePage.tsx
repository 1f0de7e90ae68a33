import { Alert, NativeSelect, Paper } from "@mantine/core";
import { BookOpen } from "lucide-react";
import { t } from "../i18n/t.ts";
import { namesIn, useConfig } from "../ui/choices.tsx";
import { POLL_MS, useData } from "../ui/data.ts";
import { useAddress } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { AddDocument, Documents } from "./Documents.tsx";
import { Search } from "./Search.tsx";

export default function KnowledgePage() {
  const config = useConfig();
  const names = namesIn(config.data, "knowledge");
  const [{ collection = names[0] }, change] = useAddress();
  const { data: size } = useData(["collection", collection], (api) => api.knowledge.collection(collection ?? ""), {
    enabled: collection !== undefined,
    refetchInterval: ({ state }) => state.data?.embeddings.some(({ pending }) => pending > 0) === true && POLL_MS,
  });

  const actions = collection && (
    <>
      <NativeSelect
        aria-label={t("Collection")}
        data={names}
        value={collection}
        onChange={({ target }) => change({ collection: target.value })}
      />
      <AddDocument collection={collection} />
    </>
  );
  const hint = size
    ? t("Documents: {documents}. Passages: {chunks}.", { documents: size.documents, chunks: size.chunks })
    : t("Documents that agents can search.");
  return (
    <Page title={t("Knowledge")} hint={hint} actions={actions}>
      {size?.embeddings.map(({ model, pending, refused, error }) =>
        pending + refused > 0 ? (
          <Alert key={model} color="yellow" role="status" py="xs">
            {t("Passages that {model} has yet to embed: {pending}. Refused: {refused}.", { model, pending, refused })}{" "}
            {error}
          </Alert>
        ) : null,
      )}
      <Loaded query={config}>
        {() =>
          collection ? (
            <>
              <Search key={collection} collection={collection} />
              <Documents collection={collection} />
            </>
          ) : (
            <Paper>
              <Empty
                icon={BookOpen}
                title={t("No collections yet")}
                hint={t("Name one under knowledge in the config, and add its documents here.")}
              />
            </Paper>
          )
        }
      </Loaded>
    </Page>
  );
}
