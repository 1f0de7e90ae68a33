import type { Approval, Decision } from "@arreio/client";
import { Button, Group, Stack, Textarea, TextInput } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { useQueryClient } from "@tanstack/react-query";
import { Check, X } from "lucide-react";
import { useRef } from "react";
import { t } from "../i18n/t.ts";
import { useChange } from "../ui/data.ts";
import { Fields } from "../ui/fields.ts";
import { Failure } from "../ui/states.tsx";

export function Decide({ approval: { id, kind }, hasKeys }: { approval: Approval; hasKeys?: boolean }) {
  const cache = useQueryClient();
  const form = useRef<HTMLFormElement>(null);
  const [yes, no] = [useRef<HTMLButtonElement>(null), useRef<HTMLButtonElement>(null)];
  const isOutcome = kind === "outcome";

  function decisionOf(isYes: boolean): Decision {
    const fields = new Fields(form.current as HTMLFormElement);
    const reason = fields.optional("reason");
    if (!isOutcome) return { approved: isYes, reason };
    return { happened: isYes, reason, result: isYes ? fields.json("result", t("Result")) : undefined };
  }
  const decide = useChange(
    async (api, isYes: boolean) => api.approvals.decide(id, decisionOf(isYes)),
    (decided) => cache.setQueryData(["approval", id], decided),
  );

  // A letter only moves the focus, so that a stray key spends no money.
  useHotkeys(
    hasKeys
      ? [
          ["a", () => yes.current?.focus()],
          ["r", () => no.current?.focus()],
        ]
      : [],
  );

  const pressing = (isYes: boolean) => ({
    onClick: () => decide.mutate(isYes),
    loading: decide.isPending && decide.variables === isYes,
    disabled: decide.isPending,
    flex: { base: "1 1 auto", sm: "none" },
  });
  return (
    <form ref={form} onSubmit={(event) => event.preventDefault()}>
      <Stack gap="sm">
        {isOutcome && (
          <Textarea name="result" label={t("Result")} description={t("What the call gave, as JSON, if you know.")} />
        )}
        {decide.error && <Failure error={decide.error} />}
        <Group gap="xs">
          <TextInput
            name="reason"
            aria-label={t("Reason (optional)")}
            placeholder={t("Reason (optional)")}
            maxLength={2000}
            flex={{ base: "100%", sm: "1 1 12rem" }}
          />
          <Button ref={no} variant="default" leftSection={<X size={16} />} {...pressing(false)}>
            {isOutcome ? t("It did not happen") : t("Reject")}
          </Button>
          <Button ref={yes} leftSection={<Check size={16} />} {...pressing(true)}>
            {isOutcome ? t("It happened") : t("Approve")}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
