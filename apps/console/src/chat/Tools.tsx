import { Group, Stack, Text } from "@mantine/core";
import { t } from "../i18n/t.ts";
import { useData } from "../ui/data.ts";
import { Section } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Mono, Status } from "../ui/values.tsx";
import { LeftOut } from "./LeftOut.tsx";

export function Tools({ sessionId }: { sessionId: string }) {
  const query = useData(["session", sessionId, "tools"], (api) => api.sessions.tools(sessionId));
  return (
    <Section title={t("Tools of this turn")}>
      <Loaded query={query}>
        {({ data, withheld = [], unavailable = {} }) => (
          <Stack gap="sm" mah={{ md: "calc(100dvh - 16.25rem)" }} style={{ overflowY: "auto" }} tabIndex={0}>
            {data.length === 0 && (
              <Text size="sm" c="dimmed">
                {t("The agent has no tools for this user.")}
              </Text>
            )}
            {data.map(({ name, description, effect }) => (
              <div key={name}>
                <Group justify="space-between" gap={4}>
                  <Mono>{name}</Mono>
                  <Status of={effect} />
                </Group>
                <Text size="xs" c="dimmed" lineClamp={2} title={description}>
                  {description}
                </Text>
              </div>
            ))}
            <LeftOut
              reasons={{ ...Object.fromEntries(withheld.map(({ name, reason }) => [name, reason])), ...unavailable }}
            />
          </Stack>
        )}
      </Loaded>
    </Section>
  );
}
