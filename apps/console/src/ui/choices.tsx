import type { Arreio, Config } from "@arreio/client";
import { Autocomplete, Checkbox, Group } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { t } from "../i18n/t.ts";
import { isMissing } from "./cache.ts";
import { useData } from "./data.ts";

const SUGGESTIONS = 8;
const TYPING_PAUSE_MS = 200;

/** A tenant that has none yet is at version 0. */
export type Present = Pick<Config, "version" | "config" | "resolved" | "base">;

function readConfig(api: Arreio): Promise<Present> {
  return api.config.get().catch((error) => (isMissing(error) ? { version: 0, config: {} } : Promise.reject(error)));
}

export const useConfig = () => useData(["config"], readConfig);

/** The names under one key of the config that runs. */
export function namesIn(config: Present | undefined, key: string): string[] {
  return Object.keys((config?.resolved ?? config?.config)?.[key] ?? {});
}

export const useAgents = () => useData(["agents"], (api) => api.agents.list());

export function useAgentNames(): string[] {
  const { data } = useAgents();
  return data?.data.map(({ name }) => name) ?? [];
}

export function RolesField({
  label,
  description,
  chosen = [],
}: {
  label: string;
  description?: string;
  chosen?: string[];
}) {
  const roles = new Set([...namesIn(useConfig().data, "roles"), ...chosen, "admin"]);
  return (
    <Checkbox.Group label={label} description={description} defaultValue={chosen}>
      <Group mt={6}>
        {[...roles].map((role) => (
          <Checkbox key={role} name="roles" value={role} label={role} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}

/** Takes any id, and suggests those that exist. */
export function UserField({ initial = "", description }: { initial?: string; description?: string }) {
  const [typed, setTyped] = useState(initial);
  const [prefix] = useDebouncedValue(typed.trim() || undefined, TYPING_PAUSE_MS);
  const found = useData(["suggested users", prefix], (api) => api.users.list({ prefix, limit: SUGGESTIONS }), {
    placeholderData: keepPreviousData,
  });
  const ids = found.data?.data.map(({ id }) => id) ?? [];
  // Once an id is whole, the menu would only cover the button under it.
  const data = ids.includes(typed) ? [] : ids;
  return (
    <Autocomplete
      name="user"
      label={t("User")}
      required
      autoCapitalize="none"
      value={typed}
      onChange={setTyped}
      {...{ data, description }}
    />
  );
}
