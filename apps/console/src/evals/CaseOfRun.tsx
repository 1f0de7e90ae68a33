import type { EvalCase } from "@arreio/client";
import { Button, Group, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useLocation } from "wouter";
import { Editor } from "../editor/Editor.tsx";
import { fromYaml, toYaml } from "../editor/yaml.ts";
import { shortId } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { useChange, useData } from "../ui/data.ts";
import { download } from "../ui/download.ts";
import { Failure, Loaded } from "../ui/states.tsx";

export default function CaseOfRun({ runId }: { runId: string }) {
  const query = useData(["case", runId], (api) => api.evals.caseOf(runId));
  return <Loaded query={query}>{(made) => <Case made={made} runId={runId} />}</Loaded>;
}

function Case({ made, runId }: { made: EvalCase; runId: string }) {
  const [, go] = useLocation();
  const [text, setText] = useState(() => toYaml({ cases: [made] }));
  const [baseline, setBaseline] = useState("");
  const start = useChange(
    async (api, _: undefined) => {
      const versions = baseline ? [Number(baseline), (await api.config.get()).version] : undefined;
      const configs = versions?.map((version) => ({ config: version, label: t("Version {version}", { version }) }));
      return api.evals.create({ name: t("Run {id}", { id: shortId(runId) }), cases: fromYaml(text)?.cases, configs });
    },
    ({ id }) => go(`/evals/${id}`, { state: "start" }),
  );
  return (
    <>
      <Text size="sm">
        {t(
          "It expects what the run did, with the tools' answers as stubs. Change what should have gone otherwise, and keep it beside your config.",
        )}
      </Text>
      <Editor label={t("The case, as YAML")} value={text} onChange={setText} />
      {start.error && <Failure error={start.error} />}
      <Group justify="flex-end" align="flex-end" gap="xs">
        <TextInput
          type="number"
          min={1}
          mr="auto"
          label={t("Compare with config version (optional)")}
          value={baseline}
          onChange={({ target }) => setBaseline(target.value)}
        />
        <Button variant="default" onClick={() => download("cases.yaml", text)}>
          {t("Download")}
        </Button>
        <Button loading={start.isPending} onClick={() => start.mutate(undefined)}>
          {t("Run it")}
        </Button>
      </Group>
    </>
  );
}
