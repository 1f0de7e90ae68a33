import type { Approval } from "@arreio/client";
import { Paper, Stack, Text } from "@mantine/core";
import { useAccount } from "../account/account.ts";
import { Bubble } from "../conversation/Bubble.tsx";
import { useMessages } from "../conversation/live.ts";
import { t } from "../i18n/t.ts";
import { POLL_MS } from "../ui/data.ts";
import { Section } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { To } from "../ui/values.tsx";
import { ApprovalCard } from "./ApprovalCard.tsx";
import { useApproval } from "./approvals.ts";

/** Of the conversation, on each side of the message that led to the request. */
const MESSAGES_AROUND = 6;

export function Chosen({ id }: { id: string }) {
  const { me } = useAccount();
  return (
    <Loaded query={useApproval(id)}>
      {(approval) => (
        <>
          <Paper p="md">
            <ApprovalCard approval={approval} hasKeys />
          </Paper>
          {/* A decider may read the session only while they have something to decide in it. */}
          {approval.sessionId && (me?.admin || approval.status === "pending") && (
            <Around sessionId={approval.sessionId} approval={approval} />
          )}
        </>
      )}
    </Loaded>
  );
}

function Around({ sessionId, approval: { createdAt } }: { sessionId: string; approval: Approval }) {
  const link = (
    <Text size="sm">
      <To href={`/sessions/${sessionId}`}>{t("Open the session")}</To>
    </Text>
  );
  return (
    <Section title={t("Conversation")} actions={link}>
      <Loaded query={useMessages(sessionId, POLL_MS)}>
        {(messages) => {
          const cause = messages.findLastIndex(({ role, at }) => role === "user" && at <= createdAt);
          return (
            <Stack gap="xs">
              {messages.slice(Math.max(0, cause - MESSAGES_AROUND), cause + MESSAGES_AROUND + 1).map((message) => (
                <Bubble key={message.key} message={message} />
              ))}
            </Stack>
          );
        }}
      </Loaded>
    </Section>
  );
}
