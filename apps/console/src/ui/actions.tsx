import type { Arreio } from "@arreio/client";
import { Button, type ButtonProps, Group, Modal, Stack } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { t } from "../i18n/t.ts";
import { useChange } from "./data.ts";
import { Fields } from "./fields.ts";
import { Failure } from "./states.tsx";

const DANGER = "red.9";
/** For the buttons of a row, and for a page's main one. */
export const SMALL = { size: "compact-sm", fz: "xs" } as const;
export const PRIMARY = { variant: "filled" } as const;

interface Doing<Result> {
  label: string;
  look?: ButtonProps;
  /** Shown when it has worked. */
  done?: string;
  onDone?(result: Result): void;
}

function finish<Result>({ done, onDone }: Doing<Result>, result: Result): void {
  if (done) notifications.show({ message: done, color: "teal" });
  onDone?.(result);
}

/** A button that makes one change at once. */
export function Action<Result>(props: Doing<Result> & { run(api: Arreio): Promise<Result> }) {
  const change = useChange<void, Result>(props.run, (result) => finish(props, result));
  const onError = ({ message }: Error) => notifications.show({ message, color: "red", autoClose: false });
  return (
    <Button
      variant="default"
      {...props.look}
      loading={change.isPending}
      onClick={() => change.mutate(undefined, { onError })}
    >
      {props.label}
    </Button>
  );
}

interface Asking<Result> extends Doing<Result> {
  title?: string;
  /** On the button that does it. The label, if left out. */
  confirm?: string;
  isDangerous?: boolean;
  size?: string;
  run(api: Arreio, fields: Fields): Promise<Result>;
  /** Takes the form's place when it has worked. */
  shows?(result: Result): ReactNode;
  children: ReactNode;
}

/**
 * A button that asks first, in a dialog. What it shows and does are both as they were when it opened, whatever the page
 * has read since. After a refusal, what was typed is still there.
 */
export function Dialog<Result>(latest: Asking<Result>) {
  const [opened, setOpened] = useState<Asking<Result>>();
  const props = opened ?? latest;
  const { label, title = label, confirm = label, isDangerous, shows } = props;
  const [isOpen, setOpen] = useState(false);
  const [hasInput, setHasInput] = useState(false);
  const change = useChange(props.run, (result) => {
    if (!shows) setOpen(false);
    finish(props, result);
  });

  function open() {
    change.reset();
    setOpened(latest);
    setHasInput(false);
    setOpen(true);
  }
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    event.stopPropagation();
    if (!change.isPending) change.mutate(new Fields(event.currentTarget));
  }

  return (
    <>
      <Button variant="default" {...latest.look} onClick={open}>
        {latest.label}
      </Button>
      <Modal
        opened={isOpen}
        onClose={() => setOpen(false)}
        title={<b className="said">{title}</b>}
        size={props.size}
        closeOnClickOutside={false}
        closeOnEscape={!hasInput && !change.isSuccess}
      >
        {shows && change.isSuccess ? (
          <Stack>{shows(change.data)}</Stack>
        ) : (
          <form onSubmit={submit} onInput={() => setHasInput(true)}>
            <Stack fz="sm">
              {props.children}
              {change.error && <Failure error={change.error} />}
              <Group justify="flex-end" gap="xs">
                <Button variant="default" onClick={() => setOpen(false)}>
                  {t("Back")}
                </Button>
                <Button type="submit" color={isDangerous ? DANGER : undefined} loading={change.isPending}>
                  {confirm}
                </Button>
              </Group>
            </Stack>
          </form>
        )}
      </Modal>
    </>
  );
}

/** A button that opens something to read, which is loaded only then. */
export function Viewer({
  label,
  title = label,
  look,
  children,
}: {
  label: string;
  title?: string;
  look?: ButtonProps;
  children: ReactNode;
}) {
  const [isOpen, setOpen] = useState(false);
  const [hasInput, setHasInput] = useState(false);

  function open() {
    setHasInput(false);
    setOpen(true);
  }

  return (
    <>
      <Button variant="default" {...look} onClick={open}>
        {label}
      </Button>
      <Modal
        opened={isOpen}
        onClose={() => setOpen(false)}
        title={<b className="said">{title}</b>}
        size="xl"
        closeOnEscape={!hasInput}
        closeOnClickOutside={!hasInput}
      >
        <Stack onInput={() => setHasInput(true)}>{children}</Stack>
      </Modal>
    </>
  );
}
