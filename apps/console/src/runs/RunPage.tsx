import type { Trace } from "@arreio/client";
import { Grid, Group, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { LeftOut } from "../chat/LeftOut.tsx";
import { Markdown } from "../conversation/Markdown.tsx";
import { duration, number, shortId, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { POLL_MS, useData } from "../ui/data.ts";
import { Page, Section } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Facts, IdLink, Json, Mono, Status, Time, To } from "../ui/values.tsx";
import { RunActions } from "./RunActions.tsx";
import { Timeline } from "./Timeline.tsx";

export default function RunPage({ id }: { id: string }) {
  const query = useData(["trace", id], (api) => api.runs.trace(id), {
    refetchInterval: ({ state: { data } }) => data !== undefined && data.status !== "ended" && POLL_MS,
  });
  return (
    <Page
      title={t("Run {id}", { id: shortId(id) })}
      back={["/runs", t("Runs")]}
      actions={query.data && <RunActions trace={query.data} />}
    >
      <Loaded query={query}>{(trace) => <Story trace={trace} />}</Loaded>
    </Page>
  );
}

function Story({ trace }: { trace: Trace }) {
  const { ms, waitedMs, usage, tools, routing, configVersion } = trace;
  const withheld = Object.entries(tools.withheld);
  const lasted =
    waitedMs > 0
      ? t("{total}, of which {waited} waiting", { total: duration(ms), waited: duration(waitedMs) })
      : duration(ms);
  return (
    <Grid>
      <Grid.Col span={{ base: 12, lg: 8 }}>
        <Stack>
          <Section title={t("Exchange")} actions={<Status of={trace.stopReason ?? trace.status} />}>
            <Facts
              of={[
                [t("Message"), trace.input && <Long>{trace.input}</Long>],
                [
                  t("Answer"),
                  trace.output && (
                    <Long>
                      <Markdown text={trace.output} />
                    </Long>
                  ),
                ],
                [t("Problem"), trace.problem?.suggestion],
                [t("Error"), trace.error],
              ]}
            />
          </Section>
          <Section title={t("Timeline")} hint={t("Open a row for its details. Long waits are drawn shortened.")}>
            <Timeline trace={trace} />
          </Section>
        </Stack>
      </Grid.Col>
      <Grid.Col span={{ base: 12, lg: 4 }}>
        <Stack>
          <Section title={t("Details")}>
            <Facts
              of={[
                [t("User"), trace.roles.length > 0 ? `${trace.user} (${trace.roles.join(", ")})` : trace.user],
                [t("Agent"), trace.agent],
                [t("Session"), <IdLink key="session" to="sessions" id={trace.sessionId} />],
                [t("Part of"), trace.parent && <IdLink to="runs" id={trace.parent.runId} />],
                [t("Undoes"), trace.undoes && <IdLink to="runs" id={trace.undoes} />],
                [
                  t("Config"),
                  configVersion !== null && (
                    <To href={`/config?view=versions&to=${configVersion}`}>
                      {t("Version {version}", { version: configVersion })}
                    </To>
                  ),
                ],
                [t("Started"), <Time key="start" at={trace.at} />],
                [t("Duration"), ms !== null && lasted],
                [t("Cost"), usd(trace.costUsd)],
                [
                  t("Tokens"),
                  t("{input} in, {output} out", {
                    input: number(usage.inputTokens),
                    output: number(usage.outputTokens),
                  }),
                ],
                [t("Routing"), routing && `${routing.tier}: ${routing.why}`],
                [t("Context"), trace.context && <Json value={trace.context} />],
                [t("From the client"), trace.clientContext && <Json value={trace.clientContext} />],
                [t("Id"), <Mono key="id">{trace.runId}</Mono>],
                [t("Trace id"), <Mono key="trace">{trace.traceId}</Mono>],
              ]}
            />
          </Section>
          {tools.offered.length + withheld.length > 0 && (
            <Section title={t("Tools of this turn")}>
              <Group gap="4px 14px">
                {tools.offered.map((name) => (
                  <Mono key={name}>{name}</Mono>
                ))}
              </Group>
              <LeftOut reasons={tools.withheld} />
            </Section>
          )}
        </Stack>
      </Grid.Col>
    </Grid>
  );
}

function Long({ children }: { children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, and so the keyboard must reach it.
    <div tabIndex={0} style={{ maxHeight: "12rem", overflowY: "auto" }}>
      {children}
    </div>
  );
}
