import { ActionIcon, Anchor, Badge, Box, CopyButton, Text } from "@mantine/core";
import { Check, Copy } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { Link } from "wouter";
import { moment, shortId } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { colorOf, word } from "../i18n/words.ts";
import { visible } from "./visible.ts";

export function Status({ of, label }: { of: string; label?: string }) {
  return (
    <Badge variant="dot" color={colorOf(of)} tt="none" fw={500} fz="xs" miw="max-content">
      {label ?? word(of)}
    </Badge>
  );
}

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={moment(at, "long")}>
      {moment(at)}
    </time>
  );
}

export const Mono = ({ children }: { children: ReactNode }) => <span className="mono">{children}</span>;

/** Somebody else's words. */
export const Said = ({ children }: { children: ReactNode }) => <span className="said">{children}</span>;

export function To({ href, children }: { href: string; children: ReactNode }) {
  return (
    <Anchor component={Link} href={href}>
      {children}
    </Anchor>
  );
}

export function IdLink({ to, id }: { to: "runs" | "sessions"; id: string }) {
  return (
    <To href={`/${to}/${encodeURIComponent(id)}`}>
      <Mono>{shortId(id)}</Mono>
    </To>
  );
}

/** Text, character for character. */
export function Exact({ text }: { text: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, and so the keyboard must reach it.
    <pre className="data" tabIndex={0} dir="ltr">
      {visible(text)}
    </pre>
  );
}

export const Json = ({ value }: { value: unknown }) => <Exact text={JSON.stringify(value ?? null, null, 2)} />;

export function Copyable({ text }: { text: string }) {
  return (
    <Box pos="relative" pr={40}>
      <Exact text={text} />
      <CopyButton value={text}>
        {({ copied, copy }) => (
          <ActionIcon
            variant="default"
            size={34}
            pos="absolute"
            top={0}
            right={0}
            onClick={copy}
            aria-label={copied ? t("Copied") : t("Copy")}
          >
            {copied ? <Check size={16} /> : <Copy size={16} />}
          </ActionIcon>
        )}
      </CopyButton>
    </Box>
  );
}

/** Labelled values. One that is missing or empty is left out. */
export function Facts({ of }: { of: [label: string, value: ReactNode][] }) {
  return (
    <dl className="facts">
      {of.map(([label, value]) =>
        value ? (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd className="said">{value}</dd>
          </Fragment>
        ) : null,
      )}
    </dl>
  );
}

export function NewKey({ value }: { value: string }) {
  return (
    <>
      <Text size="sm">{t("Copy the key now. It is not shown again.")}</Text>
      <Copyable text={value} />
    </>
  );
}
