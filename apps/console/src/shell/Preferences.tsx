import { ActionIcon, Group, NativeSelect, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { Moon, Sun } from "lucide-react";
import { LANGUAGES, language, switchLanguage, t } from "../i18n/t.ts";

export function Preferences() {
  const { setColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === "dark";
  return (
    <Group gap="xs" wrap="nowrap">
      <NativeSelect
        aria-label={t("Language")}
        data={Object.entries(LANGUAGES).map(([value, label]) => ({ value, label }))}
        value={language}
        onChange={({ target }) => switchLanguage(target.value)}
      />
      <ActionIcon
        variant="default"
        size={36}
        aria-label={isDark ? t("Use the light theme") : t("Use the dark theme")}
        onClick={() => setColorScheme(isDark ? "light" : "dark")}
      >
        {isDark ? <Sun size={18} /> : <Moon size={18} />}
      </ActionIcon>
    </Group>
  );
}
