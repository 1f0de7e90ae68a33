import type { Eval } from "@arreio/client";
import { Alert, Button, Progress, Text } from "@mantine/core";
import { useEffect, useEffectEvent } from "react";
import { useLocation } from "wouter";
import { moment } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Dialog } from "../ui/actions.tsx";
import { useChange, useData } from "../ui/data.ts";
import { Page } from "../ui/Page.tsx";
import { Failure, Loaded } from "../ui/states.tsx";
import { Comparison, Sides } from "./Results.tsx";
import { Trials } from "./Trials.tsx";

const PROGRESS_POLL_MS = 1_000;

export default function EvalPage({ id }: { id: string }) {
  const [, go] = useLocation();
  // The server runs a trial only when it is asked to.
  const finish = useChange((api, _: undefined) => api.evals.finish(id));
  const query = useData(["eval", id], (api) => api.evals.get(id), {
    refetchInterval: finish.isPending && PROGRESS_POLL_MS,
  });
  const start = useEffectEvent(() => finish.mutate(undefined));
  useEffect(() => {
    if (history.state !== "start") return;
    history.replaceState(null, "");
    start();
  }, []);

  const { name = t("Evals"), createdAt, done = 0, total = 0 } = query.data ?? {};
  const actions = query.data && (
    <>
      <Dialog label={t("Delete")} isDangerous run={(api) => api.evals.delete(id)} onDone={() => go("/evals")}>
        <Text size="sm">{t("Its results are deleted for good.")}</Text>
      </Dialog>
      {done < total && (
        <Button loading={finish.isPending} onClick={() => finish.mutate(undefined)}>
          {t("Run what is left")}
        </Button>
      )}
    </>
  );
  return (
    <Page title={name} hint={createdAt && moment(createdAt)} back={["/evals", t("Evals")]} actions={actions}>
      {finish.error && <Failure error={finish.error} />}
      {done < total && <Progress value={(100 * done) / total} animated={finish.isPending} aria-label={t("Progress")} />}
      <Loaded query={query}>{(report) => <Report report={report} />}</Loaded>
    </Page>
  );
}

function Report({ report }: { report: Eval }) {
  return (
    <>
      {report.scripted && (
        <Alert color="yellow" role="note" py="xs">
          {t("A scripted stand-in took the model's place. These results test the config, and say nothing of quality.")}
        </Alert>
      )}
      <Comparison report={report} />
      <Sides sides={report.sides} />
      <Trials report={report} />
    </>
  );
}
