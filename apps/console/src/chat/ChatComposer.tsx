import type { Arreio, StoredFile } from "@arreio/client";
import { Button, FileButton, Group, Pill, Switch } from "@mantine/core";
import { Paperclip, Square } from "lucide-react";
import { useRef } from "react";
import { Composer } from "../conversation/Composer.tsx";
import { t } from "../i18n/t.ts";
import { Action } from "../ui/actions.tsx";
import { useChange } from "../ui/data.ts";
import { useKept } from "../ui/kept.ts";
import { Failure } from "../ui/states.tsx";

interface Props {
  sessionId: string;
  speaker: Arreio;
  runningId: string | undefined;
}

const NO_FILES: StoredFile[] = [];

export function ChatComposer({ sessionId, speaker, runningId }: Props) {
  const [files, setFiles] = useKept(`arreio.files ${sessionId}`, NO_FILES);
  const [reasons, setReasons] = useKept(`arreio.reasoning ${sessionId}`, false);
  const resetPicker = useRef<() => void>(null);
  const upload = useChange(async (_api, chosen: File[]) => {
    resetPicker.current?.();
    for (const file of chosen) {
      const stored = await speaker.files.upload(file);
      setFiles((now) => [...now, stored]);
    }
  });
  const drop = (ids: string[]) => setFiles((now) => now.filter(({ id }) => !ids.includes(id)));

  const extras = { attachments: files.map(({ id }) => id), tier: reasons ? ("reasoning" as const) : undefined };
  async function send(input: string, idempotencyKey: string) {
    await speaker.runs.create(sessionId, { input, ...extras, background: true }, { idempotencyKey });
    drop(extras.attachments);
  }

  return (
    <Composer
      draftKey={`arreio.draft ${sessionId}`}
      label={t("Message")}
      mayBeBlank={files.length > 0}
      isHeld={upload.isPending}
      {...{ extras, send }}
    >
      {upload.error && <Failure error={upload.error} />}
      <Group gap="xs">
        <FileButton multiple resetRef={resetPicker} onChange={upload.mutate} inputProps={{ "aria-label": t("Attach") }}>
          {(props) => (
            <Button
              {...props}
              variant="default"
              size="xs"
              loading={upload.isPending}
              leftSection={<Paperclip size={14} />}
            >
              {t("Attach")}
            </Button>
          )}
        </FileButton>
        <Switch label={t("Reasoning")} checked={reasons} onChange={({ target }) => setReasons(target.checked)} />
        {files.map(({ id, name }) => (
          <Pill
            key={id}
            withRemoveButton
            onRemove={() => drop([id])}
            removeButtonProps={{ "aria-label": t("Remove {name}", { name }), "aria-hidden": false, tabIndex: 0 }}
          >
            {name}
          </Pill>
        ))}
        {runningId && (
          <Action
            label={t("Stop")}
            look={{ size: "xs", ml: "auto", leftSection: <Square size={12} /> }}
            run={() => speaker.runs.cancel(runningId)}
          />
        )}
      </Group>
    </Composer>
  );
}
