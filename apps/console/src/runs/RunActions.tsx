import type { Trace } from "@arreio/client";
import { List, Text, Textarea } from "@mantine/core";
import { lazy, Suspense } from "react";
import { useLocation } from "wouter";
import { FROM_CONSOLE } from "../chat/mark.ts";
import { t } from "../i18n/t.ts";
import { word } from "../i18n/words.ts";
import { Action, Dialog, Viewer } from "../ui/actions.tsx";
import { useData } from "../ui/data.ts";
import { Loading } from "../ui/states.tsx";
import { Mono } from "../ui/values.tsx";

const CaseOfRun = lazy(() => import("../evals/CaseOfRun.tsx"));

export function RunActions({ trace }: { trace: Trace }) {
  const { runId, sessionId, status, kind, parent } = trace;
  const [, go] = useLocation();
  const version = trace.configVersion ?? undefined;
  const map = useData(["map", version], (api) => api.config.map({ version }), { enabled: Boolean(version) });
  const hasUndo = (name: string) => map.data?.actions.some(({ tool, undo }) => tool === name && undo);
  if (status !== "ended") {
    return (
      <Dialog label={t("Cancel the run")} isDangerous run={(api) => api.runs.cancel(runId)}>
        <Text size="sm">
          {t("It stops, and its pending approvals are withdrawn. What it has already done stays done.")}
        </Text>
      </Dialog>
    );
  }
  if (kind !== "agent" || parent) return null;

  const effects = [trace, ...trace.children].flatMap(({ entries }) =>
    entries.flatMap((entry) => (entry.type === "call" && entry.status === "ok" && hasUndo(entry.tool) ? entry : [])),
  );
  return (
    <>
      {effects.length > 0 && (
        <Dialog
          label={t("Undo")}
          isDangerous
          run={(api) => api.runs.undo(runId, { background: true })}
          onDone={({ id }) => go(`/runs/${id}`)}
        >
          <Text size="sm">
            {t("A new run takes these back, last first, where the config says how. Its calls pass the gate.")}
          </Text>
          <List size="sm">
            {effects.map(({ callId, tool, effect = "" }) => (
              <List.Item key={callId}>
                <Mono>{tool}</Mono> ({word(effect)})
              </List.Item>
            ))}
          </List>
        </Dialog>
      )}
      <Action
        label={t("Fork")}
        done={t("This is a copy of the session, as it stood after that run.")}
        run={(api) => api.sessions.fork(sessionId, { afterRun: runId, metadata: FROM_CONSOLE })}
        onDone={({ id }) => go(`/chat/${id}`)}
      />
      <Viewer label={t("Make this an eval case")}>
        <Suspense fallback={<Loading />}>
          <CaseOfRun runId={runId} />
        </Suspense>
      </Viewer>
      <Dialog
        label={t("Propose a rule")}
        done={t("The rule waits for approval in the inbox.")}
        run={(api, fields) =>
          api.feedback.create(runId, { rating: "down", rule: fields.text("rule"), comment: fields.optional("comment") })
        }
      >
        <Textarea
          name="rule"
          label={t("What should {agent} do from now on?", { agent: trace.agent })}
          rows={3}
          required
          data-autofocus
        />
        <Textarea name="comment" label={t("What went wrong (optional)")} description={t("The run is rated as bad.")} />
      </Dialog>
    </>
  );
}
