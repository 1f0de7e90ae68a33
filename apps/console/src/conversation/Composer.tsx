import { ActionIcon, Group, Stack, Textarea } from "@mantine/core";
import { SendHorizontal } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import { t } from "../i18n/t.ts";
import { useChange } from "../ui/data.ts";
import { useKept } from "../ui/kept.ts";
import { Failure } from "../ui/states.tsx";

interface Props {
  /** Under which the unsent text outlasts a reload. */
  draftKey: string;
  label: string;
  /** What goes with the text, so that a changed message is not taken for a repeat. */
  extras?: object;
  mayBeBlank?: boolean;
  isHeld?: boolean;
  send(text: string, idempotencyKey: string): Promise<unknown>;
  children?: ReactNode;
}

export function Composer({ draftKey, label, extras, mayBeBlank, isHeld, send, children }: Props) {
  const [text, setText] = useKept(draftKey, "");
  // A message whose answer was lost may have arrived, so sending it again must not add it twice.
  const attempt = useRef<{ message: string; key: string }>(undefined);
  const sending = useChange(async (_api, sent: string) => {
    const message = JSON.stringify([sent, extras]);
    if (attempt.current?.message !== message)
      attempt.current = { message, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    await send(sent, attempt.current.key);
    attempt.current = undefined;
    setText((now) => (now.startsWith(sent) ? now.slice(sent.length) : now));
  });

  const isReady = (text.trim() !== "" || mayBeBlank) && !isHeld && !sending.isPending;
  const submit = () => isReady && sending.mutate(text);
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  }

  return (
    <Stack gap="xs" p="sm" style={{ borderTop: "1px solid var(--line)" }}>
      {sending.error && <Failure error={sending.error} />}
      <Group gap="xs" align="flex-end" wrap="nowrap">
        <Textarea
          flex={1}
          aria-label={label}
          placeholder={label}
          autosize
          maxRows={8}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={onKeyDown}
        />
        <ActionIcon size={36} aria-label={t("Send")} disabled={!isReady} loading={sending.isPending} onClick={submit}>
          <SendHorizontal size={18} />
        </ActionIcon>
      </Group>
      {children}
    </Stack>
  );
}
