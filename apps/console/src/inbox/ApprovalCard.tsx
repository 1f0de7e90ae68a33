import type { Approval } from "@arreio/client";
import { Alert, Group, Stack, Text, Title } from "@mantine/core";
import { TriangleAlert } from "lucide-react";
import { useAccount } from "../account/account.ts";
import { actor, approvers } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { decisionWord } from "../i18n/words.ts";
import { Exact, Facts, IdLink, Json, Mono, Status, Time } from "../ui/values.tsx";
import { visible } from "../ui/visible.ts";
import { Decide } from "./Decide.tsx";
import { TimeLeft } from "./TimeLeft.tsx";

export function ApprovalCard({ approval, hasKeys }: { approval: Approval; hasKeys?: boolean }) {
  const { me } = useAccount();
  const { kind, status, input, lookup, runId, decidedBy, decidedAt } = approval;
  const isProposal = kind === "memory" || kind === "rule";
  const isPending = status === "pending";
  const heading = {
    tool: visible(approval.summary),
    outcome: visible(approval.summary),
    memory: t("Should every user's agent remember this?"),
    rule: t("Should the agent {agent} follow this rule?", { agent: `${input.agent}` }),
  }[kind];
  const warnings = [
    kind === "outcome" && t("This call was sent and no answer came. Check in the other system whether it happened."),
    approval.afterUnknown && t("An earlier call of this tool may have happened. Approving may repeat it."),
    approval.afterUntrusted && t("This needs a decision because text from outside has entered the conversation."),
  ].filter((warning) => isPending && warning !== false);

  return (
    <Stack gap="sm" component="article">
      <Group justify="space-between" gap="xs">
        <Group gap="xs" role="status">
          <Status of={kind} />
          {!isPending && <Status of={status} label={decisionWord(kind, status)} />}
        </Group>
        <TimeLeft of={approval} />
      </Group>
      <Title order={2} className="said" lineClamp={6}>
        {heading}
      </Title>
      {warnings.map((warning) => (
        <Alert key={`${warning}`} color="orange" icon={<TriangleAlert />} role="note" py="xs">
          {warning}
        </Alert>
      ))}
      {isProposal && <Exact text={`${input.text}`} />}
      <Facts
        of={[
          [t("Tool"), approval.tool && <Mono>{approval.tool}</Mono>],
          [t("Arguments"), !isProposal && <Json value={input} />],
          [t("Found in the system"), lookup !== undefined && <Json value={lookup} />],
          [t("Asked by"), approval.user && <bdi>{visible(approval.user)}</bdi>],
          [t("Who may decide"), isPending && approvers(approval.by)],
          [t("Run"), me?.admin && runId && <IdLink to="runs" id={runId} />],
          [t("Decided by"), decidedBy && actor(decidedBy)],
          [t("Settled"), decidedAt && <Time at={decidedAt} />],
          [t("Reason"), approval.reason],
        ]}
      />
      {isPending && <Decide approval={approval} hasKeys={hasKeys} />}
      {!isPending && hasKeys && (
        <Text size="xs" c="dimmed" visibleFrom="md">
          {t("Press J for the next request.")}
        </Text>
      )}
    </Stack>
  );
}
