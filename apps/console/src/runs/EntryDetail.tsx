import type { TraceCall, TraceEntry, TraceStep } from "@arreio/client";
import { Stack } from "@mantine/core";
import { actor, approvers, duration, moment, number } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { decisionWord, word } from "../i18n/words.ts";
import { Viewer } from "../ui/actions.tsx";
import { Facts, Json, To } from "../ui/values.tsx";
import { Prompt } from "./Prompt.tsx";

export function EntryDetail({ entry, runId }: { entry: TraceEntry; runId: string }) {
  switch (entry.type) {
    case "step":
      return <Step step={entry} runId={runId} />;
    case "call":
      return <Call call={entry} />;
    case "wait":
      return (
        <Facts
          of={[
            [t("Started"), moment(entry.at, "long")],
            [t("Question"), entry.for.find(({ question }) => question)?.question],
          ]}
        />
      );
    default:
      return (
        <Facts
          of={[
            [t("When"), moment(entry.at, "long")],
            [t("What"), entry.text],
          ]}
        />
      );
  }
}

function Step({ step: { step, attempt, usage, ...said }, runId }: { step: TraceStep; runId: string }) {
  return (
    <Stack gap="sm" align="flex-start">
      <Facts
        of={[
          [t("Model"), `${said.provider}/${said.model}. ${said.why}`],
          [t("Attempt"), attempt > 1 && attempt],
          [
            t("Tokens"),
            usage && t("{input} in, {output} out", { input: usage.inputTokens, output: usage.outputTokens }),
          ],
          [t("From the cache"), usage?.cacheReadTokens && number(usage.cacheReadTokens)],
          [t("Reasoning"), said.reasoning],
          [t("Text"), said.text],
          [t("Failure"), said.failure],
        ]}
      />
      <Viewer
        label={t("Exact prompt")}
        title={t("What the model saw at step {number}", { number: step })}
        look={{ size: "xs" }}
      >
        <Prompt runId={runId} step={step} attempt={attempt} />
      </Viewer>
    </Stack>
  );
}

function Call({ call }: { call: TraceCall }) {
  const json = (value: unknown) => value !== undefined && <Json value={value} />;
  const approvals = call.approvals.map((asked) => (
    <div key={asked.id}>
      <To href={`/?id=${asked.id}`}>{decisionOf(asked)}</To> {asked.reason}
    </div>
  ));
  return (
    <Facts
      of={[
        [t("Effect"), call.effect && word(call.effect)],
        [
          t("Gate"),
          call.verdict
            ? `${word(call.verdict)}${call.rule === call.verdict ? "" : ` (${call.rule})`}. ${call.why}`
            : call.why,
        ],
        [t("Decision"), approvals.length > 0 && approvals],
        [t("Arguments"), json(call.input)],
        [t("Found in the system"), json(call.lookup)],
        [t("Attempts"), call.attempts > 1 && call.attempts],
        [t("Failure"), call.failures.length > 0 && json(call.failures)],
        [t("Failed check"), call.failedCheck],
        [t("Documents"), call.retrieved?.map(({ document, score }) => `${document} (${number(score)})`).join("\n")],
        [t("Result"), json(call.result)],
        [t("Saved"), json(call.saved)],
      ]}
    />
  );
}

function decisionOf({ kind, status, by, decidedBy, ms }: TraceCall["approvals"][number]): string {
  if (status === "pending") return t("Waiting for {what}", { what: approvers(by) });
  const decision = decisionWord(kind, status);
  return decidedBy
    ? t("{decision}: {who}, after {time}", { decision, who: actor(decidedBy), time: duration(ms) })
    : decision;
}
