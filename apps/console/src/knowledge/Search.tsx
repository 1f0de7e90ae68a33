import { Alert, Button, Group, Text, TextInput } from "@mantine/core";
import { type SubmitEvent, useState } from "react";
import { number } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { useData } from "../ui/data.ts";
import { Fields } from "../ui/fields.ts";
import { Section } from "../ui/Page.tsx";
import { Rows } from "../ui/Rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

export function Search({ collection }: { collection: string }) {
  const [query, setQuery] = useState("");
  const found = useData(["search", collection, query], (api) => api.knowledge.search(collection, { query }), {
    enabled: query !== "",
    // A search may call a model, which costs.
    refetchOnWindowFocus: false,
  });
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    setQuery(new Fields(event.currentTarget).text("query"));
  }
  return (
    <Section title={t("Try a search")}>
      <form onSubmit={submit}>
        <Group gap="xs" wrap="nowrap">
          <TextInput
            name="query"
            type="search"
            flex={1}
            aria-label={t("Question")}
            placeholder={t("What would a user ask?")}
          />
          <Button type="submit" variant="default">
            {t("Search")}
          </Button>
        </Group>
      </form>
      {query && (
        <Loaded query={found}>
          {({ data, weak, notices }) => (
            <>
              {[
                ...(weak && data.length > 0 ? [t("No passage matches well.")] : []),
                ...notices.map(({ message }) => message),
              ].map((notice) => (
                <Alert key={notice} color="yellow" role="note" py="xs">
                  {notice}
                </Alert>
              ))}
              {data.length === 0 ? (
                <Empty title={t("Nothing matches")} />
              ) : (
                <Rows
                  items={data.map((hit, rank) => ({ ...hit, rank }))}
                  keyOf={({ rank }) => rank}
                  columns={[
                    [t("Document"), ({ document, heading }) => [document, heading].filter(Boolean).join(" · ")],
                    [
                      t("Text"),
                      ({ text }) => (
                        <Text size="sm" className="said" lineClamp={5}>
                          {text}
                        </Text>
                      ),
                    ],
                    [t("Score"), ({ score }) => number(score), "figure"],
                  ]}
                />
              )}
            </>
          )}
        </Loaded>
      )}
    </Section>
  );
}
