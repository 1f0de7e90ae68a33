import { Button, NativeSelect, Tabs, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { useSearchParams } from "wouter";
import { t } from "../i18n/t.ts";
import "./filters.css";

const TYPING_PAUSE_MS = 350;

/** The page's address holds its filters, so that they survive a reload and can be shared. */
export function useAddress() {
  const [params, setParams] = useSearchParams();
  function change(values: Record<string, string | undefined>, replace = true) {
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(values)) value ? next.set(name, value) : next.delete(name);
    setParams(next, { replace });
  }
  return [
    Object.fromEntries([...params].filter(([, value]) => value)) as Partial<Record<string, string>>,
    change,
  ] as const;
}

interface Filter {
  name: string;
  label: string;
  /** Makes it a menu. */
  choices?: (string | { value: string; label: string })[];
  type?: "date" | "number";
  placeholder?: string;
}

export const metadataFilter: Filter = { name: "metadata", label: t("Metadata"), placeholder: t("key=value") };

export function metadataOf(typed: string | undefined): Record<string, string> | undefined {
  const [key, ...value] = typed?.split("=") ?? [];
  return key && value.length > 0 ? { [key.trim()]: value.join("=").trim() } : undefined;
}

export function Filters({ of }: { of: Filter[] }) {
  const [values, change] = useAddress();
  const [clearings, setClearings] = useState(0);
  const [isFolded, setFolded] = useState(of.length > 2 && !of.slice(2).some(({ name }) => values[name]));
  function clear() {
    change(Object.fromEntries(of.map(({ name }) => [name, undefined])));
    setClearings(clearings + 1);
  }
  return (
    <search className="filters" key={clearings} data-folded={isFolded}>
      {of.map((filter) => (
        <Field
          key={filter.name}
          {...filter}
          value={values[filter.name]}
          onChange={(value) => change({ [filter.name]: value })}
        />
      ))}
      {isFolded && (
        <Button variant="default" hiddenFrom="sm" onClick={() => setFolded(false)}>
          {t("More filters")}
        </Button>
      )}
      {of.some(({ name }) => values[name]) && (
        <Button variant="default" onClick={clear}>
          {t("Clear filters")}
        </Button>
      )}
    </search>
  );
}

function Field({
  label,
  choices,
  type,
  placeholder,
  value = "",
  onChange,
}: Filter & { value?: string; onChange(value: string): void }) {
  const typed = useDebouncedCallback(onChange, TYPING_PAUSE_MS);
  if (choices) {
    const data = [{ value: "", label: t("All") }, ...choices];
    return <NativeSelect label={label} data={data} value={value} onChange={({ target }) => onChange(target.value)} />;
  }
  return (
    <TextInput
      {...{ label, type, placeholder }}
      {...(type === "number" && { step: "any", min: 0 })}
      autoCapitalize="none"
      defaultValue={value}
      onChange={({ target }) => typed(target.value.trim())}
    />
  );
}

/** Tabs, of which the open one is in the address. Each has filters of its own. */
export function Views({ of }: { of: [name: string, label: string, content: ReactNode][] }) {
  const [params, setParams] = useSearchParams();
  const [name, , content] = of.find(([name]) => name === params.get("view")) ?? of[0] ?? [];
  return (
    <Tabs value={name} onChange={(view) => setParams({ view: view ?? "" })}>
      <Tabs.List mb="md" style={{ flexWrap: "nowrap", overflowX: "auto" }}>
        {of.map(([name, label]) => (
          <Tabs.Tab key={name} value={name}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={name} value={name ?? ""} className="view">
        {content}
      </Tabs.Panel>
    </Tabs>
  );
}
