import { type Arreio, ArreioError } from "@arreio/client";
import { Checkbox, NativeSelect, Text, TextInput } from "@mantine/core";
import { useLocation } from "wouter";
import { DAY_MS } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Dialog, PRIMARY } from "../ui/actions.tsx";
import { namesIn, useAgentNames, useConfig } from "../ui/choices.tsx";
import type { Fields } from "../ui/fields.ts";

function create(api: Arreio, fields: Fields) {
  const [count = 0, agent, model] = [fields.number("days"), fields.optional("agent"), fields.optional("judge")];
  const now = Date.now();
  const ago = (periods: number) => new Date(now - periods * count * DAY_MS).toISOString();
  const recent = { label: t("Last {count} days", { count }), agent, since: ago(1) };
  const earlier = { label: t("The {count} days before", { count }), agent, since: ago(2), until: ago(1) };
  const windows = fields.isOn("compare") ? [earlier, recent] : [recent];
  const traffic = { windows, judge: model ? { model } : undefined };
  return api.evals
    .create({ name: fields.optional("name") ?? recent.label, traffic })
    .catch((error) => Promise.reject(namingPeriod(error, windows)));
}

/** The server names a period with no runs by its place in the request, which the form does not show. */
function namingPeriod(error: unknown, windows: { label: string }[]): unknown {
  const path = error instanceof ArreioError && error.problem.errors?.[0]?.path;
  const period = windows.find((_, side) => path === `traffic.windows.${side}`)?.label;
  return period ? new Error(t("There is no run to score in this period: {period}", { period })) : error;
}

export function ScoreTraffic() {
  const [, go] = useLocation();
  const models = namesIn(useConfig().data, "models");
  return (
    <Dialog
      label={t("Score recorded runs")}
      confirm={t("Start")}
      look={PRIMARY}
      run={create}
      onDone={({ id }) => go(`/evals/${id}`, { state: "start" })}
    >
      <Text size="sm">{t("A run passes if it completed and, with a judge, if that model finds its answer good.")}</Text>
      <TextInput name="name" label={t("Name")} data-autofocus />
      <NativeSelect
        name="agent"
        label={t("Agent")}
        data={[{ value: "", label: t("Every agent") }, ...useAgentNames()]}
      />
      <TextInput name="days" type="number" label={t("Days")} defaultValue={7} min={1} max={365} required />
      <NativeSelect
        name="judge"
        label={t("Judge")}
        description={t("Its calls cost money.")}
        data={[{ value: "", label: t("None") }, ...models]}
      />
      <Checkbox name="compare" label={t("Compare with the period before")} />
    </Dialog>
  );
}
