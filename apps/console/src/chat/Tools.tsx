import { Group, Stack, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";
import { t } from "../i18n/t.ts";
import { whyWithheld } from "../i18n/words.ts";
import { useData } from "../ui/data.ts";
import { Section } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Mono, Status } from "../ui/values.tsx";

export function Tools({ sessionId }: { sessionId: string }) {
  const query = useData(["session", sessionId, "tools"], (api) => api.sessions.tools(sessionId));
  return (
    <Section title={t("Tools of this turn")}>
      <Loaded query={query}>
        {({ data, withheld = [], unavailable = {} }) => {
          const out = [
            ...withheld.map(({ name, reason }) => [name, whyWithheld(reason)] as const),
            ...Object.entries(unavailable),
          ];
          return (
            <Stack gap="sm" mah={{ md: "calc(100dvh - 16.25rem)" }} style={{ overflowY: "auto" }} tabIndex={0}>
              {data.length === 0 && (
                <Text size="sm" c="dimmed">
                  {t("The agent has no tools for this user.")}
                </Text>
              )}
              {data.map(({ name, description, effect }) => (
                <Tool key={name} name={name} text={description}>
                  <Status of={effect} />
                </Tool>
              ))}
              {out.length > 0 && (
                <Title order={3} mt="xs">
                  {t("Left out")}
                </Title>
              )}
              {out.map(([name, why]) => (
                <Tool key={name} name={name} text={why} />
              ))}
            </Stack>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Tool({ name, text, children }: { name: string; text: string; children?: ReactNode }) {
  return (
    <div>
      <Group justify="space-between" gap={4}>
        <Mono>{name}</Mono>
        {children}
      </Group>
      <Text size="xs" c="dimmed" lineClamp={2} title={text}>
        {text}
      </Text>
    </div>
  );
}
