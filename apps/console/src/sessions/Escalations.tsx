import { Alert } from "@mantine/core";
import { Headset } from "lucide-react";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { POLL_MS, useData } from "../ui/data.ts";
import { To } from "../ui/values.tsx";

/** Leads staff to the conversations in which the agent keeps quiet. */
export function Escalations() {
  return (
    <>
      <Notice status="escalated" color="yellow" text={t("There are conversations that wait for a person.")} />
      <Notice status="taken_over" color="blue" text={t("There are conversations that a person has taken over.")} />
    </>
  );
}

function Notice({ status, color, text }: { status: "escalated" | "taken_over"; color: string; text: string }) {
  const { me } = useAccount();
  const { data } = useData(["any session", status], (api) => api.sessions.list({ status, limit: 1 }), {
    enabled: Boolean(me?.admin || me?.staffOf.length),
    refetchInterval: POLL_MS,
  });
  if (!data?.data.length) return null;
  return (
    <Alert color={color} icon={<Headset />} role="status" py="xs">
      <To href={`/sessions?status=${status}`}>{text}</To>
    </Alert>
  );
}
