import type { Approval } from "@arreio/client";
import { Text } from "@mantine/core";
import { useInterval } from "@mantine/hooks";
import { useState } from "react";
import { countdown, moment } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";

const TICK_MS = 1_000;
const URGENT_MS = 15 * 60_000;

export function TimeLeft({ of: { status, expiresAt } }: { of: Approval }) {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), TICK_MS, { autoInvoke: true });
  if (status !== "pending" || !expiresAt) return null;
  const ms = Date.parse(expiresAt) - now;
  return (
    <Text
      component="time"
      dateTime={expiresAt}
      title={moment(expiresAt, "long")}
      size="xs"
      fw={500}
      c={ms < URGENT_MS ? "var(--mantine-color-error)" : "dimmed"}
    >
      {ms > 0 ? t("{time} left", { time: countdown(ms) }) : t("Expired")}
    </Text>
  );
}
