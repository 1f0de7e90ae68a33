import { Text, Title } from "@mantine/core";
import { t } from "../i18n/t.ts";
import { whyWithheld } from "../i18n/words.ts";
import { Mono } from "../ui/values.tsx";

/** Why each tool is out, by its name. Those that the agent never had say least, and come last. */
export function LeftOut({ reasons }: { reasons: Record<string, string> }) {
  const groups = [...Map.groupBy(Object.keys(reasons), (name) => reasons[name] ?? "")];
  if (groups.length === 0) return null;
  return (
    <>
      <Title order={3} mt="xs">
        {t("Left out")}
      </Title>
      {groups
        .sort(([a], [b]) => Number(a === "agent") - Number(b === "agent"))
        .map(([reason, names]) => (
          <div key={reason}>
            <Text size="xs" c="dimmed">
              {whyWithheld(reason)}
            </Text>
            <Mono>{names.join(", ")}</Mono>
          </div>
        ))}
    </>
  );
}
