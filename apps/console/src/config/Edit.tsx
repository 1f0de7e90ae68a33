import { type Arreio, ArreioError } from "@arreio/client";
import { Alert, Anchor, Button, Group, List, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useEffect, useRef } from "react";
import { useAccount } from "../account/account.ts";
import { Editor, type EditorHandle } from "../editor/Editor.tsx";
import { type Fault, inWords } from "../editor/faults.ts";
import { fromYaml, toYaml } from "../editor/yaml.ts";
import { t } from "../i18n/t.ts";
import { Dialog, PRIMARY } from "../ui/actions.tsx";
import type { Present } from "../ui/choices.tsx";
import { useData } from "../ui/data.ts";
import { useKept } from "../ui/kept.ts";
import { Failure } from "../ui/states.tsx";
import { Review } from "./Review.tsx";

const TYPING_PAUSE_MS = 400;

/** `of` is the version that the edit began from. */
type Draft = { text: string; of: number } | null;

function faultsOf(api: Arreio, text: string, signal: AbortSignal): Promise<Fault[]> {
  return api.config.check(text, { signal }).then(
    () => [],
    (error) => (error instanceof ArreioError && error.problem.errors) || Promise.reject(error),
  );
}

export function Edit({ present }: { present: Present }) {
  const { me } = useAccount();
  const editor = useRef<EditorHandle>(null);
  const [draft, setDraft] = useKept<Draft>(`arreio.config ${me?.tenant}`, null);
  const stored = toYaml(present.config);
  const text = draft?.text ?? stored;
  const [settled] = useDebouncedValue(text, TYPING_PAUSE_MS);
  const check = useData(["config check", settled, present.version], (api, signal) => faultsOf(api, settled, signal), {
    gcTime: 0,
  });
  const faults = settled === text ? check.data : undefined;
  const isBehind = draft !== null && draft.of !== present.version;

  // A draft outlasts a reload and a change of page, but not the tab.
  useEffect(() => {
    if (!draft) return;
    const ask = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", ask);
    return () => removeEventListener("beforeunload", ask);
  }, [draft]);

  const verdict = faults?.length
    ? t("Errors: {count}", { count: faults.length })
    : draft
      ? t("No errors. Not applied yet.")
      : t("No changes.");
  return (
    <>
      {isBehind && (
        <Alert color="orange" py="xs">
          {t("Version {version} was applied while you were editing. The review shows what your text would take back.", {
            version: present.version,
          })}
        </Alert>
      )}
      <Group justify="space-between">
        <Text size="sm" role="status" c={faults?.length ? "var(--mantine-color-error)" : "dimmed"}>
          {faults ? verdict : t("Checking…")}
        </Text>
        <Group gap="xs">
          <Button variant="default" disabled={!draft} onClick={() => setDraft(null)}>
            {t("Discard")}
          </Button>
          <Dialog
            label={t("Review and apply")}
            confirm={t("Apply")}
            size="xl"
            look={{ ...PRIMARY, disabled: !draft || faults?.length !== 0 }}
            done={t("The config is applied.")}
            run={(api) => api.config.apply(text, { ifVersion: present.version })}
            onDone={() => setDraft(null)}
          >
            <Review present={present} read={() => fromYaml(text)} />
          </Dialog>
        </Group>
      </Group>
      {check.error && <Failure error={check.error} retry={check.refetch} />}
      <Editor
        ref={editor}
        label={t("The config, as YAML")}
        value={text}
        faults={faults}
        onChange={(typed) => setDraft(typed === stored ? null : { text: typed, of: draft?.of ?? present.version })}
      />
      <List size="sm">
        {faults?.map((fault) => (
          <List.Item key={inWords(fault)}>
            <Anchor component="button" mr="xs" onClick={() => editor.current?.goTo(fault.line ?? 1)}>
              {t("Line {number}", { number: fault.line ?? 1 })}
            </Anchor>
            {inWords(fault)}
          </List.Item>
        ))}
      </List>
    </>
  );
}
